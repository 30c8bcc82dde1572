import { statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { MAX_MANIFEST_SIZE } from '../kernel/manifest.ts'
import type { Awaitable } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'
import { clip } from '../wire/problem.ts'
import { formatSize } from '../wire/units.ts'
import { sha256 } from './cache.ts'
import type { Declared } from './extism-manifest.ts'
import { isWasm, packedManifest } from './packed.ts'
import { checkPin } from './pin.ts'
import { findManifest, MANIFESTS, MAX_BINARY_BYTES, readPluginFile } from './plugin-files.ts'

/** The path of a plugin's folder or of its one file, or the bytes of that file. */
export type Source = string | Uint8Array

export interface Binary {
  /** Names it in a fault. */
  file: string
  read(): Uint8Array
}

/** What a source comes to, before anything in it has been parsed. */
export interface Found {
  /** The text of its manifest, and the name of that in a fault. A bare binary has none. */
  manifest?: { text: string; file: string }
  /** Its folder or its file. */
  path?: string
  /** What Extism's own manifest says of a bare binary. */
  declared?: Declared
  /** The kinds of permission that such a manifest leaves to the grants. Without one, that is all of them. */
  open?: string[]
  binary(entrypoint: string): Binary
}

const BYTES = 'the given bytes'

/** With `hash`, the source must be one file, and that is the SHA-256 of every byte that is ever read from it. */
export function find(source: Source, hash?: string): Awaitable<Found> {
  if (source instanceof Uint8Array) return inBytes(source, hash)
  if (typeof source !== 'string') {
    throw new Fault('invalid-input', 'A plugin is loaded by the path of its folder or file, or from a Uint8Array.')
  }
  if (hash !== undefined || (isFile(source) && !MANIFESTS.includes(basename(source)))) return inFile(source, hash)
  const file = findManifest(source)
  const path = resolve(dirname(file))
  const content = readPluginFile(file, MAX_MANIFEST_SIZE)
  return (
    asExtismManifest(content, file) ?? {
      manifest: { text: content.toString(), file },
      path,
      binary(entrypoint): Binary {
        const file = join(path, entrypoint)
        return { file, read: () => readPluginFile(file, MAX_BINARY_BYTES, ' Build it with mortise build.') }
      },
    }
  )
}

function asExtismManifest(content: Buffer, file: string): Promise<Found> | undefined {
  if (!/\.json$/i.test(file) || !content.includes('"wasm"')) return undefined
  let value: object
  try {
    value = Object(JSON.parse(new TextDecoder().decode(content)))
  } catch (error) {
    const reason = printable(clip((error as Error).message, 200))
    throw new Fault('invalid-plugin', `${file} is not valid JSON: ${reason}.`)
  }
  if (!Object.hasOwn(value, 'wasm')) return undefined
  return import('./extism-manifest.ts').then(({ inExtismManifest }) => inExtismManifest(value, file))
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

function inBytes(given: Uint8Array, hash: string | undefined): Found {
  if (given.length > MAX_BINARY_BYTES) {
    throw new Fault('invalid-plugin', `The plugin is larger than ${formatSize(MAX_BINARY_BYTES)}, the limit.`)
  }
  // It may start much later, and its owner may have used the buffer again by then.
  const bytes = new Uint8Array(given)
  checkPin(bytes, BYTES, hash)
  return whole(bytes, { file: BYTES, read: () => bytes })
}

function inFile(file: string, hash: string | undefined): Awaitable<Found> {
  const first = readPluginFile(file, MAX_BINARY_BYTES)
  checkPin(first, file, hash)
  // A pin covers one file, and such a manifest leads to another.
  const extism = hash === undefined && asExtismManifest(first, file)
  if (extism) return extism
  const path = resolve(file)
  return { ...whole(first, { file, read: rereading(path, first, hash ?? sha256(first)) }), path }
}

/** A plugin that waits for its first call does not keep its binary in memory, and must still run no other. */
function rereading(path: string, first: Uint8Array, hash: string): () => Uint8Array {
  const kept = new WeakRef(first)
  return (): Uint8Array => {
    const bytes = kept.deref() ?? readPluginFile(path, MAX_BINARY_BYTES)
    if (bytes === kept.deref() || sha256(bytes) === hash) return bytes
    throw new Fault('invalid-plugin', `${path} has changed since its manifest was read. Load it again.`)
  }
}

function whole(bytes: Uint8Array, binary: Binary): Found {
  const { file } = binary
  if (!isWasm(bytes)) {
    throw new Fault('invalid-plugin', `${file}: This is not WebAssembly. Give a plugin's folder, or a .wasm file.`)
  }
  const text = packedManifest(bytes, file)
  return { manifest: text === undefined ? undefined : { text, file }, binary: () => binary }
}
