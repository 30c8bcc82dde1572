import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createHost } from 'mortise'
import { onTestFinished } from 'vitest'
import { parse } from 'yaml'

export const LANGUAGES = ['rust', 'go', 'ts']
export const PLACEMENTS = [...('Suspending' in WebAssembly ? ['inline'] : []), 'worker', 'sync']

/** Every language in every placement. */
export const MATRIX = LANGUAGES.flatMap((language) => PLACEMENTS.map((placement) => ({ language, placement })))

const folderOf = (language) => fileURLToPath(new URL(`../plugins/probe-${language}`, import.meta.url))

/** A host that lasts until the test ends. `load` gives it a probe, under a manifest with that name and those fields. */
export async function stage(defaults = {}) {
  const root = mkdtempSync(join(tmpdir(), 'mortise-sdk-'))
  const logs = []
  const host = await createHost({ dataDir: join(root, 'data'), onLog: (line) => logs.push(line) })
  onTestFinished(async () => {
    await host.close()
    rmSync(root, { recursive: true, force: true })
  })

  function write(name, fields = {}, language = defaults.language) {
    const folder = mkdtempSync(join(root, name))
    const own = parse(readFileSync(join(folderOf(language), 'manifest.yaml'), 'utf8').replaceAll('probe', name))
    writeFileSync(join(folder, 'manifest.json'), JSON.stringify({ ...own, ...fields }))
    copyFileSync(join(folderOf(language), 'plugin.wasm'), join(folder, 'plugin.wasm'))
    return folder
  }

  function load(name, fields, { language, ...options } = {}) {
    return host.load(write(name, fields, language), { grant: 'all', placement: defaults.placement, ...options })
  }

  /** Provides the embedder's own functions, as `app.KEY`. */
  function provide(functions) {
    return host.use({
      name: 'app',
      version: '1.0.0',
      start(ctx) {
        for (const [key, run] of Object.entries(functions)) ctx.provide(`app.${key}`, run)
      },
    })
  }

  return { host, logs, write, load, provide }
}
