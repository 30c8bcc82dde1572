// Prints the table of runaway guests in docs/security.md. Each cell is measured in a process of its own.
// Usage: node test/fuzz/runaways.ts
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { GUESTS, RUNTIMES } from './contest.ts'

/** Ten times the limit that a runtime is given. */
const PATIENCE_MS = 10_000
const WATCH_MS = 1000
/** Of the processor's time while it is watched. An idle process takes next to none. */
const SPINNING_MS = 100
const CONTAINED = 'contained'
const NO_SUCH_GUEST = 'n/a'
const UNSUPPORTED = 'cannot run it'

const fails = (work: Promise<unknown>): Promise<boolean> => work.then(() => false).catch(() => true)

async function cpuMsWhileIdle(): Promise<number> {
  const before = process.cpuUsage()
  await sleep(WATCH_MS)
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000
}

async function judge(runtime: string, index: number, folder: string): Promise<string> {
  const [, parts] = GUESTS[index]
  const load = await RUNTIMES[runtime](parts, folder)
  if (!load) return NO_SUCH_GUEST
  await new Promise((resolve) => process.send?.('begun', resolve))
  // A guest that misbehaves in a call must first work, or any mistake in building it would count as containing it.
  const call = parts.invoke ? await load() : undefined
  if (call && (await fails(call(false)))) return UNSUPPORTED
  if (!(await fails(call ? call(true) : load().then((first) => first(false))))) return 'is not limited'
  // The engine may still be compiling at first.
  if ((await cpuMsWhileIdle()) > SPINNING_MS && (await cpuMsWhileIdle()) > SPINNING_MS) return 'keeps spinning'
  return call && (await fails(call(false))) ? 'fails the next call' : CONTAINED
}

async function measure(runtime: string, index: number): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-runaway-'))
  const child = fork(import.meta.filename, [runtime, String(index), folder], { stdio: 'ignore' })
  let verdict: string | undefined
  let timer: NodeJS.Timeout | undefined
  const end = (words: string): void => {
    verdict ??= words
    child.kill('SIGKILL')
  }
  child.on('message', (words: string) => {
    if (words === 'begun') timer = setTimeout(end, PATIENCE_MS, 'hangs')
    else end(words)
  })
  await once(child, 'close')
  clearTimeout(timer)
  rmSync(folder, { recursive: true })
  if (!verdict && !timer) throw new Error(`${runtime} could not be set up for ${GUESTS[index][0]}.`)
  return verdict ?? 'crashes the host'
}

async function printTable(): Promise<void> {
  const runtimes = Object.keys(RUNTIMES)
  const rows: string[][] = []
  const print = (cells: string[]): void => console.log(`| ${cells.join(' | ')} |`)
  print(['Guest', ...runtimes])
  print(['', ...runtimes].fill('---'))
  for (const [index, [name]] of GUESTS.entries()) {
    const row: string[] = []
    for (const runtime of runtimes) row.push(await measure(runtime, index))
    rows.push(row)
    print([name, ...row])
  }
  const count = (column: number, word: string): number => rows.filter((row) => row[column] === word).length
  print([
    'Contained',
    ...runtimes.map(
      (_, at) => `${count(at, CONTAINED)} of ${rows.length - count(at, NO_SUCH_GUEST) - count(at, UNSUPPORTED)}`,
    ),
  ])
  if (count(0, CONTAINED) < rows.length) process.exitCode = 1
}

const [runtime, index, folder] = process.argv.slice(2)
if (runtime) process.send?.(await judge(runtime, Number(index), folder).catch(() => UNSUPPORTED))
else await printTable()
