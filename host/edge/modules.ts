import type { Blueprint, Code } from '../sandbox/code.ts'
import { fromBase64 } from '../wire/base64.ts'
import { Fault } from '../wire/fault.ts'

/** A metered module as a runtime or a bundler gives it: compiled, or as where to find it. */
export type ModuleSource = WebAssembly.Module | URL | string

/**
 * The code of a bundled plugin, which every host shares. `blueprint` is JSON, and is not parsed until it is wanted.
 * A path is relative to `base`.
 */
export function codeOf(hash: string, blueprint: string, sources: ModuleSource[], base?: string): () => Promise<Code> {
  let code: Promise<Code> | undefined
  const load = async (): Promise<Code> => {
    const compiling = Promise.all(sources.map((source) => compile(source, base)))
    return { hash, blueprint: JSON.parse(blueprint) as Blueprint, modules: await compiling }
  }
  return () => {
    // The network may be back by the next load.
    code ??= load().catch((error) => {
      code = undefined
      throw error
    })
    return code
  }
}

async function compile(source: ModuleSource, base: string | undefined): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source
  const { href, protocol } = new URL(source, base)
  try {
    // Vite inlines a small file, and a page's policy may forbid fetching that.
    if (protocol === 'data:') return await WebAssembly.compile(fromBase64(href.split(',')[1]) as BufferSource)
    const response = await fetch(href)
    if (!response.ok) throw new Error(`the status is ${response.status}`)
    const streams = protocol !== 'file:' && response.headers.get('content-type') === 'application/wasm'
    return await (streams ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer()))
  } catch (error) {
    const advice = "Publish the bundle's .wasm files with your code. A page's policy has to allow 'wasm-unsafe-eval'."
    const message = `${href.slice(0, 200)} cannot be loaded: ${Fault.from(error).message}\n${advice}`
    throw new Fault('invalid-plugin', message, { cause: error })
  }
}
