// The many forms in which Extism takes a plugin, as one binary and its options.
import { fileURLToPath } from 'node:url'
import { bodyOf, download } from '../platform/download.ts'
import { isWasm } from '../platform/packed.ts'
import { checkPin } from '../platform/pin.ts'
import { MAX_BINARY_BYTES, readPluginFile } from '../platform/plugin-files.ts'
import { Fault } from '../wire/fault.ts'
import type { ExtismPluginOptions, Manifest, ManifestLike, ManifestOptions, ManifestWasm } from './options.ts'

export interface Resolved extends ManifestOptions {
  bytes: Uint8Array
}

export async function resolveManifest(given: ManifestLike, options: ExtismPluginOptions): Promise<Resolved> {
  if (typeof given === 'string' && /^\s*\{/.test(given)) return fromManifest(JSON.parse(given), options)
  if (Object.hasOwn(Object(given), 'wasm')) return fromManifest(given as Manifest, options)
  const bytes = await read(moduleOf(given), options.fetch)
  if (isWasm(bytes)) return { bytes }
  const text = new TextDecoder().decode(bytes)
  if (/^\s*\{/.test(text)) return fromManifest(JSON.parse(text), options)
  throw new Fault('invalid-plugin', "This is neither WebAssembly nor a manifest of Extism's.")
}

function moduleOf(given: unknown): ManifestWasm {
  if (given instanceof URL || (typeof given === 'string' && /^(https?|file):\/\//.test(given))) return { url: given }
  if (typeof given === 'string') return { path: given }
  if (given instanceof Response) return { response: given }
  return (given instanceof ArrayBuffer || given instanceof Uint8Array ? { data: given } : {}) as ManifestWasm
}

/** JSON spells `timeoutMs` as `timeout_ms`, and a limit must not be lost to that. */
function camelCased<T>(fields: T): T {
  const camel = (key: string): string => key.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase())
  return Object.fromEntries(Object.entries(fields ?? {}).map(([key, value]) => [camel(key), value])) as T
}

async function fromManifest(manifest: Manifest, given: ExtismPluginOptions): Promise<Resolved> {
  // Read the wrong way round, the usual { "data": "/" } would open the whole disk.
  if (Object.keys(Object(manifest).allowed_paths ?? {}).length > 0 && !given.allowedPaths) {
    const reason = "Extism's SDKs disagree on which side of allowed_paths is the host's."
    throw new Fault('invalid-input', `${reason} Set the option allowedPaths, as in { '/in/plugin': 'folder' }.`)
  }
  const { wasm, memory, ...options } = camelCased(manifest)
  if (!Array.isArray(wasm) || wasm.length !== 1) {
    throw new Fault('invalid-plugin', 'Give one module under wasm. Several are not linked.')
  }
  const bytes = await read(Object(wasm[0]), given.fetch)
  checkPin(bytes, 'The module', wasm[0].hash)
  return { ...options, memory: camelCased(memory), bytes }
}

async function read(module: ManifestWasm, send?: typeof fetch): Promise<Uint8Array> {
  if ('data' in module) {
    return typeof module.data === 'string' ? Buffer.from(module.data, 'base64') : new Uint8Array(module.data)
  }
  if ('path' in module) return readPluginFile(module.path, MAX_BINARY_BYTES)
  if ('response' in module) return bodyOf(module.response)
  if ('url' in module) {
    const url = String(module.url)
    return url.startsWith('file:') ? read({ path: fileURLToPath(url) }) : download(url, !!module.hash, send)
  }
  const reason = 'A WebAssembly.Module is compiled already, and cannot be metered.'
  throw new Fault('invalid-plugin', `Give the plugin as bytes, a path, a URL or a Response. ${reason}`)
}
