// A folder that someone else wrote can hold a mortise.yaml that grants anything, or sends a key anywhere.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { sha256 } from '../../platform/cache.ts'
import { userDataDir } from '../../platform/folders.ts'
import { openProject } from '../../project/open.ts'
import { PROJECT_FILE, type Project } from '../../project/project.ts'
import { Fault } from '../../wire/fault.ts'
import { note } from '../terminal.ts'
import { hasTerminal, isYes, readLine, showQuoted } from './prompt.ts'
import { styled } from './style.ts'

/** It is named by what was read, with the file's place, so any change that matters asks again. */
const markOf = (project: Project): string => join(userDataDir(), 'trusted', `v1-${sha256(JSON.stringify(project))}`)

/** The project that is named, or the one in this folder if it has been trusted. */
export async function projectIfTrusted(path?: string): Promise<Project | undefined> {
  const project = await openProject(path)
  return project && (path !== undefined || existsSync(markOf(project))) ? project : undefined
}

/** The same, but it asks about one that has not been. */
export async function trustedProject(path: string | undefined, trust = false): Promise<Project | undefined> {
  const project = await openProject(path)
  if (!project || path !== undefined || existsSync(markOf(project))) return project
  if (!trust) {
    const risk = `This folder has a ${PROJECT_FILE}, which can grant plugins anything, and its content has not been trusted.`
    if (!hasTerminal()) {
      throw new Fault(
        'denied',
        `${risk}\nRead it. Then add --trust to remember it, or --project ${PROJECT_FILE} to use it once.`,
      )
    }
    note(risk)
    showQuoted(readFileSync(project.file, 'utf8'))
    const answer = await readLine(styled('bold', 'Trust it? [y]es, [N]o, go on without it: '), { fresh: true })
    if (answer === undefined) throw new Fault('cancelled', 'Nothing was run.')
    if (!isYes(answer)) return undefined
  }
  mkdirSync(dirname(markOf(project)), { recursive: true, mode: 0o700 })
  writeFileSync(markOf(project), `${project.file}\n`)
  return project
}
