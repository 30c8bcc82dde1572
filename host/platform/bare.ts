// A bare binary has no manifest. One is made from its exports, and its operator's grants stand as what it declares.

import { basename } from 'node:path'
import type { LoadOptions } from '../kernel/driver.ts'
import { DECLARED_UNDER } from '../kernel/grants.ts'
import { checkName, type ManifestInput } from '../kernel/manifest.ts'
import { readPermission, wordsOf } from '../kernel/permission.ts'
import { PAGE_BYTES } from '../meter/format.ts'
import type { ExtismBlueprint } from '../sandbox/kinds/pdk/abi.ts'
import { type Surface, surfaceOf } from '../sandbox/kinds/surface.ts'
import { Fault } from '../wire/fault.ts'
import { asText } from '../wire/problem.ts'
import { sha256 } from './cache.ts'
import { preparedOf } from './compile.ts'
import type { Declared } from './extism-manifest.ts'
import type { Description } from './loader.ts'
import type { Found } from './source.ts'

/** The manifest is read under this name and then given its own, so that all names share its compiled checks. */
const STAND_IN = 'bare'

export async function describeBare(
  found: Found,
  { as, grant }: LoadOptions,
  describe: (text: string, file: string) => Promise<Description>,
): Promise<Description> {
  const { file, read } = found.binary('')
  const bytes = read()
  const hash = sha256(bytes)
  const { blueprint } = await preparedOf(bytes, file, hash)
  if (blueprint.kind === 'plugin') {
    const advice = 'Give the folder that has its manifest, or make one file of the two with mortise pack.'
    throw new Fault('invalid-plugin', `${file}: This is a Mortise plugin without its manifest. ${advice}`)
  }
  const { offers, needs } = surfaceOf(blueprint)
  const written: ManifestInput = {
    name: STAND_IN,
    version: '0.0.0',
    entrypoint: 'plugin.wasm',
    capabilities: offers.map(({ id, names: _, ...rest }) => ({ id: `${STAND_IN}.${id}`, ...rest })),
    uses: [...new Set([...needs.flatMap(({ id }) => id ?? []), ...(found.declared?.uses ?? [])])],
    ...(blueprint.kind === 'extism' && extismFields(blueprint, found.declared)),
  }
  const { manifest, checks, config } = await describe(JSON.stringify(written), found.path ?? file)
  const name = as === undefined ? nameOfFile(found.path ?? `wasm-${hash.slice(0, 8)}`) : checkName(as)
  const rename = (id: string): string => name + id.slice(STAND_IN.length)
  const granted = declarationsOf(Array.isArray(grant) ? grant : [], found.open)
  return {
    manifest: {
      ...manifest,
      name,
      capabilities: manifest.capabilities.map((capability) => ({ ...capability, id: rename(capability.id) })),
      permissions: [...new Set([...manifest.permissions, ...granted])],
    },
    checks: Object.fromEntries(Object.entries(checks).map(([id, each]) => [rename(id), each])),
    config,
    aliases: aliasesOf(name, offers),
  }
}

/** Extism's configuration is a map of texts. */
function extismFields({ initialBytes }: ExtismBlueprint, declared: Declared = {}): Partial<ManifestInput> {
  const { permissions, limits, config = {}, maxPages } = declared
  const defaults = Object.entries(config).map(([key, value]) => [key, { type: 'string', default: value }])
  return {
    permissions,
    limits: { ...limits, memory: maxPages === undefined ? undefined : initialBytes + maxPages * PAGE_BYTES },
    config: { type: 'object', properties: Object.fromEntries(defaults), additionalProperties: { type: 'string' } },
  }
}

/** A short name that two functions have stands for neither. */
function aliasesOf(name: string, offers: Surface['offers']): Description['aliases'] {
  const aliases = new Map<string, string | undefined>()
  for (const { id, names } of offers) {
    for (const alias of new Set(names)) aliases.set(alias, aliases.has(alias) ? undefined : `${name}.${id}`)
  }
  for (const { id } of offers) aliases.set(id, `${name}.${id}`)
  for (const { id } of offers) aliases.delete(`${name}.${id}`)
  return aliases
}

/** A plugin's name from that of its file. `plugin.wasm` gives `plugin-wasm`, since `plugin` is reserved. */
export function nameOfFile(path: string): string {
  const stem = basename(path)
    .replace(/\.(wasm|json)$/i, '')
    .replace(/[^\w-]+/g, '_')
    .replace(/^[_-]+/, '')
    .slice(0, 56)
  try {
    return checkName(stem)
  } catch {
    return stem ? `${stem}-wasm` : 'wasm'
  }
}

/** Grants that are malformed are passed over here, and refused when the plugin is registered. */
function declarationsOf(grants: readonly string[], open?: string[]): string[] {
  return grants
    .flatMap((words) => readPermission(asText(words)) ?? [])
    .filter(({ kind }) => (open ? open.includes(kind) : !DECLARED_UNDER[kind]))
    .map((one) => wordsOf(one.kind === 'secret' ? { kind: 'secret', name: one.name } : one))
}
