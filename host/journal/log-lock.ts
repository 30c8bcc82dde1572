import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Disposer } from '../kernel/scope.ts'
import { Fault } from '../wire/fault.ts'

/** Two that ask at the same moment both step back, for up to `BACK_OFF_MS`, and ask again. */
const TRIES = 5
const BACK_OFF_MS = 8

/**
 * Makes this process the only writer of a file. Each contender leaves a claim that names its process, and only then
 * looks for others. So two never both win, and the claim of a process that has died counts for nothing.
 */
export function lock(file: string): Disposer {
  const folder = `${file}.lock`
  const own = `${process.pid}_${startOf(process.pid) ?? ''}_${randomUUID()}`
  const release = (): void => {
    rmSync(join(folder, own), { force: true })
    try {
      rmdirSync(folder)
    } catch {
      // Another's claim is in it.
    }
  }
  for (let tries = 1; ; tries++) {
    claim(folder, own)
    const rival = readdirSync(folder).find((name) => name !== own && stands(folder, name))
    if (!rival) return release
    release()
    if (tries === TRIES) {
      const message = `${file} is being written by process ${Number.parseInt(rival, 10)}. End that, or use another file.`
      throw new Fault('unavailable', message)
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * BACK_OFF_MS)
  }
}

/** Whether a living process is writing the file. */
export function isLocked(file: string): boolean {
  try {
    return readdirSync(`${file}.lock`).some((name) => stands(`${file}.lock`, name))
  } catch {
    return false
  }
}

function claim(folder: string, name: string): void {
  for (;;) {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    try {
      writeFileSync(join(folder, name), '')
      return
    } catch (error) {
      // The last holder has just removed the folder.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
    }
  }
}

/** Whether a claim is that of a living process. Any other is removed. */
function stands(folder: string, name: string): boolean {
  const [, pid, start] = /^([1-9]\d*)_(\d*)_/.exec(name) ?? []
  if (!pid) return false
  if (exists(Number(pid)) && (!start || (startOf(Number(pid)) ?? start) === start)) return true
  rmSync(join(folder, name), { force: true })
  return false
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

/** When a process began, where the system says. It tells a holder from a later process with the same id. */
function startOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1')
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return fields[0] === 'Z' ? 'ended' : fields[19]
  } catch {
    return undefined
  }
}
