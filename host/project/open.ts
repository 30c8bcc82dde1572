import { existsSync, readFileSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { cached, sha256 } from '../platform/cache.ts'
import { userDataDir } from '../platform/folders.ts'
import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'
import { MAX_PROJECT_SIZE, PROJECT_FILE, type Project } from './project.ts'
import { lockFileOf, withPins } from './sharing/lock.ts'

/**
 * The project in a file or a folder. With neither, the one in the current folder, if it has one. Folders above are
 * not searched, since a file that someone else left there would hand out grants.
 *
 * @example
 * const project = await openProject('deploy/mortise.yaml')
 */
export async function openProject(path?: string): Promise<Project | undefined> {
  const file = projectFileAt(path)
  if (path === undefined && !existsSync(file)) return undefined
  const source = readSource(file)
  const read = async (): Promise<Project> => (await import('./reader.ts')).readProject(source, file)
  // Loading the parser takes longer than all the rest of a call. The key is all that the result depends on.
  return withPins(await cached('project', sha256(JSON.stringify([source, file, resolve(file), homedir()])), read))
}

/** The file that a path to a project means, whether it is there or not. */
export function projectFileAt(path?: string): string {
  if (path === undefined && !existsSync(PROJECT_FILE) && existsSync('mortise.yml')) {
    throw new Fault('invalid-input', `mortise.yml is not read. Rename it to ${PROJECT_FILE}.`)
  }
  return path === undefined || existsSync(`${path}/.`) ? join(path ?? '', PROJECT_FILE) : path
}

export function readSource(file: string): string {
  try {
    if (statSync(file).size <= MAX_PROJECT_SIZE) return readFileSync(file, 'utf8')
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    throw new Fault('not-found', `The project file ${file} cannot be read (${code}). Check the path.`)
  }
  throw new Fault('too-large', `${file} is larger than ${formatSize(MAX_PROJECT_SIZE)}. Is it the right file?`)
}

/** Where plugins keep their data: beside the project or, without one, in the user's data folder. */
export function dataDirOf(project: Project | undefined): string {
  return project ? join(dirname(project.file), '.mortise') : userDataDir()
}

/** The files that say what plugins may do. One that is not there yet counts, or a plugin could write it. */
export function controlFiles(project: Project | undefined): string[] {
  const files = new Set([resolve(PROJECT_FILE), project?.file ?? []].flat())
  return [...files].flatMap((file) => [file, lockFileOf(file)])
}
