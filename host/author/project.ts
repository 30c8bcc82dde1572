import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { readManifest } from '../kernel/manifest-reader.ts'
import { Fault } from '../wire/fault.ts'
import type { Project } from './language.ts'

/** A project, with the lines of its manifest. */
export type OpenProject = Project & ReturnType<typeof readManifest>

export const MANIFEST_FILES = ['manifest.yaml', 'manifest.json']

export async function openProject(dir: string): Promise<OpenProject> {
  const file = MANIFEST_FILES.map((name) => join(dir, name)).find(existsSync)
  if (!file) {
    throw new Fault(
      'invalid-plugin',
      `${resolve(dir)} has no manifest.yaml. Name a plugin's folder, or run mortise new.`,
    )
  }
  return { dir: resolve(dir), ...readManifest(await readFile(file, 'utf8'), file) }
}
