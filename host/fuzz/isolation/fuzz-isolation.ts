import { fork } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Fault } from '../../wire/fault.ts'
import type { Campaign } from '../campaign.ts'
import type { Kind } from './kinds.ts'
import { nestedIn } from './lab.ts'
import { type Orders, POSITION, type Tally, VERDICT } from './protocol.ts'
import { wasmOpt } from './tools.ts'

export interface IsolationReport extends Tally {
  /** The search ends at the first, since a host that has failed once cannot vouch for the next case. */
  breach?: { kind: Kind; number: number; message: string }
}

/** Tests this Mortise on this engine, with guests, folders and loopback servers of its own making. */
export async function fuzzIsolation({
  signal,
  onProgress,
  ...campaign
}: Campaign & Pick<Orders, 'from' | 'kinds'>): Promise<IsolationReport> {
  // A tool that is missing is told of now, and not as a finding.
  wasmOpt()
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'mortise-fuzz-')))
  const home = nestedIn(root)
  try {
    const child = fork(new URL('../chunks/cases.thread.js', import.meta.url), {
      // None of the user's variables, so that a leak has only canaries to find.
      env: { MORTISE_CACHE_DIR: join(home, 'cache'), HOME: home, TMPDIR: home, NODE_PATH: process.env.NODE_PATH },
      execArgv: ['--expose-gc', '--enable-source-maps'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    })
    let tally: Tally = { cases: {}, reached: {} }
    child.on('message', (latest: Tally) => {
      tally = latest
      onProgress?.(casesIn(tally), 0)
    })
    signal?.addEventListener('abort', () => child.kill())
    child.send({ ...campaign, root } satisfies Orders)
    const [status, killedBy] = await once(child, 'close')
    const read = (name: string): string => (existsSync(join(root, name)) ? readFileSync(join(root, name), 'utf8') : '')
    if (!read(VERDICT) && (status === 0 || signal?.aborted)) return tally
    const [kind, number] = read(POSITION).split(' ')
    const message = read(VERDICT) || `The process ended with ${killedBy ?? `the status ${status}`}.`
    if (!kind) throw new Fault('failed', `The fuzzer could not start. ${message}`)
    return { ...tally, breach: { kind: kind as Kind, number: Number(number), message } }
  } finally {
    rmSync(root, { recursive: true, force: true })
  }
}

export const casesIn = ({ cases }: Tally): number => Object.values(cases).reduce((sum, count) => sum + count, 0)
