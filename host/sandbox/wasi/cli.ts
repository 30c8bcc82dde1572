import { type Steps, wait } from '../../wire/awaitable.ts'
import type { Tagged } from '../component/abi/value.ts'
import type { Channel } from './output.ts'
import type { Behaviour, Part } from './part.ts'
import type { Wasi } from './wasi.ts'

/** Programs count on a first argument. */
export const ARGUMENTS = ['plugin']

export function environment(wasi: Wasi): [name: string, value: string][] {
  return Object.entries(wasi.tryAsk<Record<string, string>>('env.list') ?? {})
}

export function exit(wasi: Wasi, status: number): never {
  throw wasi.crash(`it exited with the status ${status}`, { status })
}

const toLog: Behaviour = {
  write: (wasi, { kind }: { kind: Channel }, bytes) => wait(wasi.output.write(kind, bytes)),
}

export const STDIO: Part['kinds'] = { stdin: { read: (): Steps<null> => wait(null) }, stdout: toLog, stderr: toLog }

export const CLI: Part['interfaces'] = {
  'cli/environment': { 'get-environment': environment, 'get-arguments': () => ARGUMENTS, 'initial-cwd': () => null },
  'cli/exit': { exit: (wasi, { tag }: Tagged) => exit(wasi, tag === 'ok' ? 0 : 1), 'exit-with-code': exit },
  'cli/stdin': { 'get-stdin': () => ({ kind: 'stdin' }) },
  'cli/stdout': { 'get-stdout': () => ({ kind: 'stdout' }) },
  'cli/stderr': { 'get-stderr': () => ({ kind: 'stderr' }) },
  'cli/terminal-stdin': { 'get-terminal-stdin': () => null },
  'cli/terminal-stdout': { 'get-terminal-stdout': () => null },
  'cli/terminal-stderr': { 'get-terminal-stderr': () => null },
}
