import { createReadStream } from 'node:fs'
import { Fault } from '../wire/fault.ts'
import { MAX_JSON_LENGTH, parse } from '../wire/json.ts'
import { tooManyBytes } from '../wire/limits.ts'
import { Misfit } from '../wire/problem.ts'
import { UsageError } from './terminal.ts'

const nameOf = (source: string): string => (source === '-' ? 'Standard input' : source.slice(1))
const isInline = (argument: string): boolean => argument !== '-' && !argument.startsWith('@')

/** What an argument stands for: its own text, or the bytes of `@file`, or of standard input for `-`. */
export async function readArgument(source: string): Promise<string | Uint8Array> {
  if (isInline(source)) return source
  const name = nameOf(source)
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
  return Buffer.concat(chunks)
}

/** The text in bytes, if they are UTF-8. */
export function textOf(bytes: Uint8Array, { keepBom = false } = {}): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: keepBom }).decode(bytes)
  } catch {
    return undefined
  }
}

/** The value in the content of an argument, which is tagged JSON. */
export function parseInput(argument: string, content: string | Uint8Array): unknown {
  const text = typeof content === 'string' ? content : textOf(content)
  if (text === undefined) {
    throw new UsageError(
      `${nameOf(argument)} is not UTF-8 text. Save it as UTF-8, or send bytes as {"$bytes": base64}.`,
    )
  }
  try {
    return parse(text, 'input')
  } catch (error) {
    if (!(error instanceof Fault) || error.code === 'too-large') throw error
    const advice = isInline(argument)
      ? `Put JSON in single quotes, as in '{"text": "Hi"}', or give @FILE.`
      : 'It must be JSON.'
    throw new UsageError(`${error.message}\n${advice}`)
  }
}

/** An Extism plugin takes the content as it is, but for `{"$bytes": base64}` in the argument itself. */
export function rawInput(argument: string, content: string | Uint8Array): unknown {
  return typeof content === 'string' && /^\s*\{\s*"\$bytes"/.test(content) ? parseInput(argument, content) : content
}

/** The value in an argument that is tagged JSON, `@file`, or `-` for standard input. */
export async function readInput(argument: string): Promise<unknown> {
  return parseInput(argument, await readArgument(argument))
}
