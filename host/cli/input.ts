import { createReadStream } from 'node:fs'
import { Fault } from '../wire/fault.ts'
import { MAX_JSON_LENGTH, parse } from '../wire/json.ts'
import { tooManyBytes } from '../wire/limits.ts'
import { Misfit } from '../wire/problem.ts'
import { UsageError } from './terminal.ts'

async function readText(source: string): Promise<string> {
  const name = source === '-' ? 'Standard input' : source.slice(1)
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of source === '-' ? process.stdin : createReadStream(name)) {
      size += chunk.length
      if (size > MAX_JSON_LENGTH) break
      chunks.push(chunk)
    }
  } catch (error) {
    throw new UsageError(`${name} cannot be read (${(error as NodeJS.ErrnoException).code}). Check the path.`)
  }
  if (size > MAX_JSON_LENGTH) throw Misfit.fault(tooManyBytes(), 'input')
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks))
  } catch {
    throw new UsageError(`${name} is not UTF-8 text. Save it as UTF-8, or send bytes as {"$bytes": base64}.`)
  }
}

/** The value in an argument that is tagged JSON, `@file`, or `-` for standard input. */
export async function readInput(argument: string): Promise<unknown> {
  const isInline = argument !== '-' && !argument.startsWith('@')
  const text = isInline ? argument : await readText(argument)
  try {
    return parse(text, 'input')
  } catch (error) {
    if (!(error instanceof Fault) || error.code === 'too-large') throw error
    const advice = isInline ? `Put JSON in single quotes, as in '{"text": "Hi"}', or give @FILE.` : 'It must be JSON.'
    throw new UsageError(`${error.message}\n${advice}`)
  }
}
