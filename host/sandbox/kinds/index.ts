import type { Blueprint, Linker } from '../code.ts'
import { linkPlugin } from './plugin.ts'

/** The linker for one binary, which loads only what that needs. Without a blueprint, the linker for any. */
export async function linkerFor(_blueprint?: Blueprint): Promise<Linker> {
  return linkPlugin
}
