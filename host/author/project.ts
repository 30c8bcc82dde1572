import { dirname, resolve } from 'node:path'
import { MAX_MANIFEST_SIZE } from '../kernel/manifest.ts'
import { readManifest } from '../kernel/manifest-reader.ts'
import { findManifest, readPluginFile } from '../platform/plugin-files.ts'
import type { Project } from './language.ts'

/** A project, with the lines of its manifest. */
export type OpenProject = Project & ReturnType<typeof readManifest>

export async function openProject(path: string): Promise<OpenProject> {
  const file = findManifest(path)
  return { dir: resolve(dirname(file)), ...readManifest(readPluginFile(file, MAX_MANIFEST_SIZE).toString(), file) }
}
