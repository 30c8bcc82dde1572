import { styleText } from 'node:util'
import type { TokenUsage } from '../../agent/chat.ts'
import { printable } from '../../wire/printable.ts'
import { clip, counted } from '../../wire/problem.ts'

/** Text for stderr. Only the host can colour it, which is how a person tells its lines from a model's. */
export function styled(style: 'bold' | 'dim' | 'red' | 'green' | 'yellow', text: string): string {
  const safe = printable(text, { multiline: true })
  const hasColours = process.stderr.isTTY && process.stderr.hasColors()
  return hasColours ? styleText(style, safe, { validateStream: false }) : safe
}

export const oneLine = (text: string, length = 100): string => printable(clip(text.trim(), length))

export const timeWords = (ms: number): string => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`)

export function totalsWords(steps: number, { input, output, cached }: TokenUsage): string {
  const hits = input ? ` (${Math.round((100 * cached) / input)}% cached)` : ''
  return `${counted(steps, 'step')}, ${input.toLocaleString('en')} tokens in${hits}, ${output.toLocaleString('en')} out`
}
