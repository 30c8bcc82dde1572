// The files of a recording. One that its user named goes on from run.jsonl to run.files/part2.jsonl, so that two paths
// are all that there is to copy or to keep from plugins. The parts of an automatic one lie side by side, each with its
// own stored values, so that any can be deleted alone.
import { readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

const NAMED_PART = /^part([1-9]\d*)\.jsonl$/
const AUTOMATIC_PART = /^\d{8}T\d{6}Z-[\da-f]{8}-([1-9]\d*)\.jsonl$/

export const isAutomatic = (file: string): boolean => AUTOMATIC_PART.test(basename(file))

/** The first part of a new automatic recording. */
export function automaticIn(folder: string): string {
  return join(
    folder,
    `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${crypto.randomUUID().slice(0, 8)}-1.jsonl`,
  )
}

const isNamedPart = (file: string): boolean =>
  NAMED_PART.test(basename(file)) && dirname(resolve(file)).endsWith('.files')

/** Where a log's stored values are. */
export function folderOf(file: string): string {
  return isNamedPart(file) ? dirname(file) : `${file.replace(/\.jsonl$/, '')}.files`
}

export function partOf(first: string, part: number): string {
  if (part === 1) return first
  return isAutomatic(first) ? first.replace(/-1\.jsonl$/, `-${part}.jsonl`) : join(folderOf(first), `part${part}.jsonl`)
}

/** The numbers of the parts that follow, in order, if this is a first one. Some between may have been deleted. */
export function laterParts(file: string): number[] {
  if (isNamedPart(file) || (isAutomatic(file) && !file.endsWith('-1.jsonl'))) return []
  return namesIn(dirname(partOf(file, 2)))
    .map((name) => ({ name, part: Number((NAMED_PART.exec(name) ?? AUTOMATIC_PART.exec(name))?.[1]) }))
    .flatMap(({ name, part }) => (part > 1 && name === basename(partOf(file, part)) ? part : []))
    .sort((a, b) => a - b)
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}
