import type { Blueprint, Linker } from '../code.ts'
import { withWasi } from '../wasi/index.ts'
import { linkPlugin } from './plugin.ts'

/** The linker for one binary, which loads only what that needs. Without a blueprint, the linker for any. */
export async function linkerFor(blueprint?: Blueprint): Promise<Linker> {
  return withWasi(linkPlugin, blueprint?.plan)
}
