import { createInterface } from 'node:readline/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Question, VERBS } from '../../agent/permissions/gate.ts'
import { printable } from '../../wire/printable.ts'
import { styled } from './style.ts'

/** Long enough to read and drop the keys that were typed before a question, so that they cannot answer it. */
const TYPE_AHEAD_MS = 100

export const hasTerminal = (): boolean => !!(process.stdin.isTTY && process.stderr.isTTY)

interface LineOptions {
  signal?: AbortSignal
  /** Only what is typed once the prompt shows counts. */
  fresh?: boolean
  history?: string[]
}

/** A line from the terminal, or undefined after Ctrl-C, Ctrl-D or the signal. */
export async function readLine(prompt: string, { signal, fresh, history }: LineOptions): Promise<string | undefined> {
  const options = { input: process.stdin, terminal: true, history }
  if (fresh) {
    const drain = createInterface(options).on('SIGINT', () => process.emit('SIGINT'))
    await sleep(TYPE_AHEAD_MS).finally(() => drain.close())
  }
  const lines = createInterface({ ...options, output: process.stderr })
  const closed = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)))
  // While a line is read the terminal is raw, and sends no signal by itself.
  lines.once('SIGINT', () => {
    lines.close()
    process.stderr.write('\n')
    process.emit('SIGINT')
  })
  return Promise.race([lines.question(prompt, { signal }).catch(() => undefined), closed]).finally(() => lines.close())
}

/** Every line is indented and shown whole, so that none can hide or pass for the question. */
export function showQuoted(text: string): void {
  for (const line of text.trimEnd().split(/\r?\n/)) {
    process.stderr.write(`  ${styled(line[0] === '+' ? 'green' : line[0] === '-' ? 'red' : 'dim', `| ${line}`)}\n`)
  }
}

export async function askPerson({
  kind,
  plugin,
  capability,
  target,
  preview,
  signal,
}: Question): Promise<boolean | 'always'> {
  const what = kind === 'shell' ? 'this command' : `${printable(target)} (${capability})`
  process.stderr.write(`${styled('yellow', `${plugin} wants to ${VERBS[kind]} ${what}:`)}\n`)
  showQuoted(kind === 'shell' ? target : preview)
  const answer = await readLine(styled('bold', 'Allow? [y]es, [N]o, [a]lways in this session: '), {
    signal,
    fresh: true,
  })
  return /^\s*a(lways)?\s*$/i.test(answer ?? '') ? 'always' : isYes(answer)
}

export const isYes = (answer = ''): boolean => /^\s*y(es)?\s*$/i.test(answer)
