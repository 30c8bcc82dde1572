// A packed plugin is its binary, with its manifest in a custom section. That section comes first, so finding it takes
// no pass over the file.
import { MAX_MANIFEST_SIZE, type Manifest } from '../kernel/manifest.ts'
import { HEADER, Section } from '../meter/format.ts'
import { Reader } from '../meter/reader.ts'
import { Writer } from '../meter/writer.ts'
import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'

const SECTION = 'mortise.manifest'
/** The section holds this number, and then the manifest as JSON. */
const FORMAT = 1
const PREAMBLE_BYTES = HEADER.length
const MAGIC = HEADER.slice(0, 4)

export const isWasm = (bytes: Uint8Array): boolean => MAGIC.every((byte, index) => bytes[index] === byte)

function manifestSection(bytes: Uint8Array): Reader | undefined {
  try {
    const reader = new Reader(bytes, PREAMBLE_BYTES)
    const body = reader.byte() === Section.custom ? reader.sized() : undefined
    return body?.name() === SECTION ? body : undefined
  } catch {
    // Preparing the binary says what is wrong with it.
    return undefined
  }
}

/** The text of the manifest inside a binary, if it has one. `file` names it in a fault. */
export function packedManifest(bytes: Uint8Array, file: string): string | undefined {
  const body = manifestSection(bytes)
  if (!body) return undefined
  if (body.done || body.byte() !== FORMAT) {
    throw new Fault('invalid-plugin', `${file} was packed in a format that this Mortise does not read. Update Mortise.`)
  }
  const text = body.take()
  if (text.length > MAX_MANIFEST_SIZE) throw tooLarge(file)
  return new TextDecoder().decode(text)
}

/** The binary with this manifest in place of any that it had. The same two always give the same bytes. */
export function pack(binary: Uint8Array, manifest: Manifest): Uint8Array {
  const text = new TextEncoder().encode(JSON.stringify(manifest))
  if (text.length > MAX_MANIFEST_SIZE) throw tooLarge(manifest.name)
  return new Writer()
    .bytes(binary, 0, PREAMBLE_BYTES)
    .section(Section.custom, (body) => body.name(SECTION).byte(FORMAT).bytes(text))
    .bytes(binary, manifestSection(binary)?.end ?? PREAMBLE_BYTES).written
}

function tooLarge(owner: string): Fault {
  return new Fault('invalid-plugin', `The manifest of ${owner} is larger than ${formatSize(MAX_MANIFEST_SIZE)}.`)
}
