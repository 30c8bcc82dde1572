import { mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Fault } from '../wire/fault.ts'
import { checkSchemas } from './check.ts'
import type { Language, Project } from './language.ts'
import { detectLanguage } from './languages.ts'
import { pluginTypes } from './plugin-types.ts'
import type { OpenProject } from './project.ts'
import { withStamp } from './stamp.ts'

export interface Built {
  /** The manifest's entrypoint. */
  file: string
  bytes: number
  /** The paths of the source files that hold the manifest's types. */
  generated: string[]
}

/** Brings a project's generated types up to date, and compiles it into its manifest's entrypoint. */
export async function buildProject(project: OpenProject): Promise<Built> {
  const problems = [...checkSchemas(project)].map(({ path, message }) => `${project.locate(path)}: ${message}`)
  if (problems.length) throw new Fault('invalid-plugin', problems.join('\n'))
  const language = await detectLanguage(project.dir)
  const generated = await writeTypes(project, language)
  const component = withStamp(await language.build(project), project.manifest)
  const file = join(project.dir, project.manifest.entrypoint)
  await replaceFile(file, component)
  return { file, bytes: component.length, generated }
}

/** A file that would not change is not touched, so that neither a compiler nor a watcher wakes for it. */
export async function writeTypes(project: Project, language: Language): Promise<string[]> {
  const files = language.generate(pluginTypes(project.manifest), project)
  for (const [path, text] of Object.entries(files)) {
    const file = join(project.dir, path)
    // Git may have checked the file out with CRLF.
    const old = (await readFile(file, 'utf8').catch(() => '')).replaceAll('\r\n', '\n')
    if (old === text) continue
    if (old.trim() && !/generated/i.test(old.split('\n', 1)[0])) {
      throw new Fault('invalid-plugin', `${file} is where the manifest's types go, but it is not generated. Move it.`)
    }
    await replaceFile(file, text)
  }
  return Object.keys(files)
}

/** In one step, so that a host that is loading the plugin never reads half a file. */
export async function replaceFile(file: string, content: string | Uint8Array): Promise<void> {
  const partial = `${file}.${process.pid}.partial`
  await mkdir(dirname(file), { recursive: true })
  await writeFile(partial, content)
  await rename(partial, file)
}
