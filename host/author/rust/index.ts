import { existsSync, readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { componentize } from '../componentize.ts'
import type { Files, Language } from '../language.ts'
import { compile } from './cargo.ts'
import { checkHandlers } from './handlers.ts'
import { scaffold } from './scaffold.ts'
import { printTypes } from './types.ts'

/** A plugin whose types are all its own has no use for the generated module, and does not declare it. */
function declaresGenerated(dir: string): boolean {
  const root = join(dir, 'src', 'lib.rs')
  return existsSync(root) && /\bmod\s+generated\s*;/.test(readFileSync(root, 'utf8'))
}

export default {
  detect: (dir): boolean => existsSync(join(dir, 'Cargo.toml')),
  generate: (types, { dir }): Files => (declaresGenerated(dir) ? { 'src/generated.rs': printTypes(types) } : {}),
  async build({ dir, manifest }): Promise<Uint8Array> {
    const core = await readFile(await compile(dir))
    checkHandlers(core, manifest)
    return componentize(core, dir)
  },
  scaffold,
  sources: /\.rs$|(^|\/)Cargo\.toml$/,
} satisfies Language
