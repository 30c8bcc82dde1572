import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Fault } from '../../wire/fault.ts'
import type { Files } from './sources.ts'

/** Writes a bundle in place of an earlier one. A folder that holds anything else is refused. */
export function writeBundle(folder: string, files: Files): void {
  try {
    const there = existsSync(folder) ? readdirSync(folder).filter((name) => !name.startsWith('.')) : []
    const own = new Set(Array.from(files.keys(), (path) => path.split('/')[0]))
    if (there.length > 0 && !(isBundle(folder) && there.every((name) => own.has(name)))) {
      throw new Fault(
        'invalid-input',
        `${folder} has files in it, and is not a bundle. Give --out a folder of its own.`,
      )
    }
    for (const name of there) rmSync(join(folder, name), { recursive: true, force: true })
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true })
      writeFileSync(join(folder, path), content)
    }
  } catch (error) {
    if (error instanceof Fault) throw error
    throw new Fault('invalid-input', `${folder} cannot be written (${(error as NodeJS.ErrnoException).code}).`)
  }
}

function isBundle(folder: string): boolean {
  try {
    return 'mortiseBundle' in JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  } catch {
    return false
  }
}
