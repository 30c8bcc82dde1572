// The files of a recording that its user named: run.jsonl, then run.files/part2.jsonl and so on. With the later parts
// in that folder, two paths are all that there is to copy, and all that there is to keep from plugins.
import { readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

const PART = /^part([1-9]\d*)\.jsonl$/

const isLaterPart = (file: string): boolean => PART.test(basename(file)) && dirname(resolve(file)).endsWith('.files')

/** Where a log's stored values are. */
export function folderOf(file: string): string {
  return isLaterPart(file) ? dirname(file) : `${file.replace(/\.jsonl$/, '')}.files`
}

export function partOf(file: string, part: number): string {
  return part === 1 ? file : join(folderOf(file), `part${part}.jsonl`)
}

/** The numbers of the parts that follow a first one, in order. Some between may have been deleted. */
export function laterParts(file: string): number[] {
  const parts = isLaterPart(file) ? [] : namesIn(folderOf(file)).map((name) => Number(PART.exec(name)?.[1]))
  return parts.filter((part) => part > 1).sort((a, b) => a - b)
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder)
  } catch {
    return []
  }
}
