// The files of a recording that its user named: run.jsonl, run.part2.jsonl and so on.
import { readdirSync } from 'node:fs'
import { basename, dirname } from 'node:path'

export function partOf(file: string, part: number): string {
  return part === 1 ? file : file.replace(/(?:\.jsonl)?$/, (extension) => `.part${part}${extension}`)
}

/** The numbers of the parts after the first that are there, in order. Some between may have been deleted. */
export function laterParts(file: string): number[] {
  let names: string[]
  try {
    names = readdirSync(dirname(file))
  } catch {
    return []
  }
  return names
    .map((name) => [name, Number(/\.part(\d+)(?:\.jsonl)?$/.exec(name)?.[1])] as const)
    .flatMap(([name, part]) => (part > 1 && name === basename(partOf(file, part)) ? part : []))
    .sort((a, b) => a - b)
}
