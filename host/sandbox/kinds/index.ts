import type { Blueprint, Linker } from '../code.ts'
import { withWasi } from '../wasi/index.ts'
import { linkPlugin } from './plugin.ts'

const LINKERS: Record<Blueprint['kind'], (blueprint?: Blueprint) => Promise<Linker>> = {
  plugin: (blueprint) => withWasi(linkPlugin, blueprint?.plan),
  component: async (blueprint) => withWasi((await import('./wit/link.ts')).linkComponent, blueprint?.plan),
  extism: async (blueprint) => (await import('./pdk/link.ts')).extismLinker(blueprint),
}

/** The linker for one binary, which loads only what that needs. Without a blueprint, the linker for any. */
export async function linkerFor(blueprint?: Blueprint): Promise<Linker> {
  if (blueprint) return LINKERS[blueprint.kind](blueprint)
  const loading = Object.entries(LINKERS).map(async ([kind, load]) => [kind, await load()] as const)
  const linkers = Object.fromEntries(await Promise.all(loading))
  return (code, machine) => linkers[code.blueprint.kind](code, machine)
}
