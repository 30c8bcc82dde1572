// mortise.lock: the bytes that the operator agreed to run, and what they asked for then.
import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { readPluginFile } from '../../platform/plugin-files.ts'
import { Fault } from '../../wire/fault.ts'
import { canonical } from '../discover.ts'
import { LOCK_FILE, MAX_PROJECT_SIZE, type Project } from '../project.ts'

const FORMAT = 1

export interface Pin {
  sha256: string
  /** What the plugin declared, in the words of grants. */
  asks: readonly string[]
}

/** By the path of the plugin's file from the project's folder, with forward slashes. */
export type Pins = Record<string, Pin>

export const lockFileOf = (projectFile: string): string => join(dirname(projectFile), LOCK_FILE)

function isPin(value: unknown): boolean {
  const { sha256, asks } = Object(value)
  return /^[\da-f]{64}$/.test(sha256) && Array.isArray(asks) && asks.every((words) => typeof words === 'string')
}

export function readPins(projectFile: string): Pins {
  const file = lockFileOf(projectFile)
  if (!existsSync(file)) return {}
  const refuse = (problem: string): never => {
    throw new Fault('invalid-input', `${file} ${problem}`)
  }
  const damaged = (): never => refuse('is damaged. Restore it, or delete it and add its plugins again.')
  const text = new TextDecoder().decode(readPluginFile(file, MAX_PROJECT_SIZE))
  let lock: { version?: unknown; plugins?: Pins }
  try {
    lock = Object(JSON.parse(text))
  } catch {
    return damaged()
  }
  const { version, plugins } = lock
  if (typeof version === 'number' && version > FORMAT) refuse(`has the format ${version}. Update Mortise to read it.`)
  return version === FORMAT && plugins && Object.values(plugins).every(isPin) ? plugins : damaged()
}

/** Sorted, so that two people who add different plugins can merge their work. */
export function printPins(pins: Pins): string {
  const plugins = Object.fromEntries(Object.entries(pins).sort(([a], [b]) => (a < b ? -1 : 1)))
  return `${JSON.stringify({ version: FORMAT, plugins }, null, 2)}\n`
}

/** The project, with the hash of each file that is pinned. Losing the lock file must not turn the check off. */
export function withPins(project: Project): Project {
  const pins = Object.entries(readPins(project.file))
  const hashes = new Map(pins.map(([path, { sha256 }]) => [canonical(resolve(dirname(project.file), path)), sha256]))
  const plugins = project.plugins.map((entry) => {
    const hash = hashes.size > 0 ? hashes.get(canonical(entry.path)) : undefined
    if (hash) return { ...entry, hash }
    if (entry.source === undefined) return entry
    const advice = `Restore ${LOCK_FILE}, or add the plugin again with mortise add.`
    throw new Fault('invalid-input', `${entry.origin}: ${LOCK_FILE} has no hash for ${entry.source}. ${advice}`)
  })
  return { ...project, plugins }
}
