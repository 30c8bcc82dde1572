import { existsSync } from 'node:fs'
import { mkdir, readdir, realpath } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { checkName } from '../kernel/manifest.ts'
import { readManifest } from '../kernel/manifest-reader.ts'
import { Fault } from '../wire/fault.ts'
import { replaceFile, writeTypes } from './build.ts'
import type { Files, Project, Scaffold } from './language.ts'
import { type LanguageName, loadLanguage } from './languages.ts'
import { ownSource } from './own-source.ts'
import { versionOf } from './tools.ts'

/** Makes a project in a folder that is new or empty. The plugin is named after the folder. */
export async function createProject(path: string, languageName: LanguageName): Promise<Project> {
  const name = checkName(basename(resolve(path)))
  const language = await loadLanguage(languageName)
  const dir = await claimFolder(path)
  const manifestText = manifestYaml(name)
  const project = { dir, manifest: readManifest(manifestText, 'manifest.yaml').manifest }
  const scaffold = language.scaffold(project)
  const files: Files = {
    'manifest.yaml': manifestText,
    'package.json': packageJson(project, scaffold),
    // The binaries beside a journal in test/ belong in the repository.
    '.gitignore': `${['node_modules', '.mortise', '/*.wasm', '*.tgz', ...scaffold.ignore].join('\n')}\n`,
    'test/plugin.test.js': testSource(name),
    ...scaffold.files,
  }
  for (const [file, text] of Object.entries(files)) await replaceFile(join(dir, file), text)
  await writeTypes(project, language)
  return project
}

/** A folder that holds only a git repository counts as empty. */
async function claimFolder(path: string): Promise<string> {
  const taken = existsSync(path) && (await readdir(path).catch(() => [path])).some((entry) => entry !== '.git')
  if (taken)
    throw new Fault('invalid-input', `${path} is already there, and is not an empty folder. Choose another name.`)
  await mkdir(path, { recursive: true }).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Fault('invalid-input', `The folder ${path} cannot be made (${code}). Choose another place.`)
  })
  return realpath(path)
}

function manifestYaml(name: string): string {
  // YAML would read such names as 2048 and null as something other than text.
  const scalar = (text: string): string => (/^\d|^(true|false|null)$/i.test(name) ? `"${text}"` : text)
  return `name: ${scalar(name)}
version: 0.1.0
description: Greets people by name
entrypoint: plugin.wasm
capabilities:
  - id: ${scalar(`${name}.greet`)}
    description: Greets one person
    input:
      type: object
      required: [name]
      properties:
        name: { type: string }
    output:
      type: object
      required: [greeting]
      properties:
        greeting: { type: string }
    effects: none
`
}

/** What is published is one packed file, so whoever adds the plugin installs and runs nothing else. */
function packageJson({ dir, manifest }: Project, { tools }: Scaffold): string {
  const packed = `${manifest.name}.wasm`
  const sourceOf = (tool: string): string => (tool === 'mortise' ? ownSource(dir) : versionOf(tool))
  const json = {
    // The prefix also keeps a plugin that is named after one of its tools from clashing with it.
    name: `mortise-plugin-${manifest.name.toLowerCase()}`,
    version: manifest.version,
    description: manifest.description,
    keywords: ['mortise-plugin'],
    type: 'module',
    mortise: packed,
    files: [packed],
    scripts: {
      build: 'mortise build',
      dev: 'mortise dev',
      test: 'mortise build && vitest run',
      prepack: 'mortise build && mortise pack',
    },
    devDependencies: Object.fromEntries(['mortise', 'vitest', ...tools].sort().map((tool) => [tool, sourceOf(tool)])),
  }
  return `${JSON.stringify(json, null, 2)}\n`
}

function testSource(name: string): string {
  return `import { testPlugin } from 'mortise/testing'
import { afterAll, expect, test } from 'vitest'

const plugin = await testPlugin(new URL('..', import.meta.url))
afterAll(plugin.close)

test('greets by name', async () => {
  expect(await plugin.call('${name}.greet', { name: 'Ada' })).toEqual({ greeting: 'Hello, Ada!' })
})

test('needs a name', async () => {
  await expect(plugin.call('${name}.greet', {})).rejects.toMatchObject({ code: 'invalid-input' })
})
`
}
