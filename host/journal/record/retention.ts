import { rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isLocked } from '../log-lock.ts'
import { folderOf, isAutomatic, namesIn } from '../parts.ts'
import type { RecordSettings } from './options.ts'

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0

/** Deletes the automatic recordings that are too old, and then the oldest until the rest fit. Open ones stay. */
export function prune(folder: string, { keep, maxSize }: RecordSettings): void {
  const newestFirst = namesIn(folder)
    .filter(isAutomatic)
    .map((name) => join(folder, name))
    .map((file) => ({ file, modified: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.modified - a.modified)
  let total = 0
  for (const { file, modified } of newestFirst) {
    const stored = folderOf(file)
    total += namesIn(stored).reduce((sum, name) => sum + sizeOf(join(stored, name)), sizeOf(file))
    if ((total <= maxSize && modified >= Date.now() - keep) || isLocked(file)) continue
    for (const path of [stored, `${file}.lock`, file]) rmSync(path, { recursive: true, force: true })
  }
}
