import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { componentize } from '../componentize.ts'
import type { Files, Language, Project } from '../language.ts'
import type { PluginTypes } from '../plugin-types.ts'
import { scaffold } from './scaffold.ts'
import { compile, readAdapter } from './toolchain.ts'
import { printTypes } from './types.ts'

const GENERATED = 'generated.go'

/** A plugin with no schemas for its capabilities, and no fields in its configuration, has only types of its own. */
function generate(types: PluginTypes, { dir, manifest }: Project): Files {
  const hasSchemas =
    manifest.capabilities.some(({ input, output }) => input ?? output) ||
    types.declarations.some(({ kind }) => kind !== 'alias')
  return hasSchemas || existsSync(join(dir, GENERATED)) ? { [GENERATED]: printTypes(types) } : {}
}

async function build({ dir }: Project): Promise<Uint8Array> {
  const core = await compile(dir)
  return componentize(core, dir, { wasi_snapshot_preview1: await readAdapter() })
}

export default {
  detect: (dir): boolean => existsSync(join(dir, 'go.mod')),
  generate,
  build,
  scaffold,
  sources: /(?<!_test)\.go$|(^|\/)go\.(mod|sum)$/,
} satisfies Language
