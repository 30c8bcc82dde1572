// A build leaves a note in the binary of the manifest that it was compiled against, for `mortise check` to compare.
// The host never reads it, so it is a claim and no more.
import { createHash } from 'node:crypto'
import * as v from 'valibot'
import type { Manifest } from '../kernel/manifest.ts'
import { Reader } from '../meter/reader.ts'

const SECTION = 'mortise.built-for'
const PREAMBLE_BYTES = 8

const STAMP = v.object({
  version: v.literal(1),
  config: v.string(),
  capabilities: v.array(v.tuple([v.string(), v.string()])),
})

/** A digest of the configuration's schema, and each capability's id with a digest of its schemas. */
export type Stamp = v.InferOutput<typeof STAMP>

export function stampOf({ config, capabilities }: Manifest): Stamp {
  const digest = (...schemas: unknown[]): string =>
    createHash('sha256').update(JSON.stringify(schemas)).digest('base64url').slice(0, 12)
  return {
    version: 1,
    config: digest(config),
    capabilities: capabilities.map(({ id, input, output }) => [id, digest(input, output)]),
  }
}

/** The component, followed by a custom section. */
export function withStamp(component: Uint8Array, manifest: Manifest): Uint8Array {
  const body = Buffer.concat([Uint8Array.of(SECTION.length), Buffer.from(SECTION + JSON.stringify(stampOf(manifest)))])
  // LEB128 may be padded, so four bytes say any length that a manifest can lead to.
  const length = [0, 7, 14, 21].map((shift) => ((body.length >> shift) & 0x7f) | (shift < 21 ? 0x80 : 0))
  return Buffer.concat([component, Uint8Array.of(0, ...length), body])
}

/** The stamp of a well-formed component. One that `mortise build` did not make has none. */
export function readStamp(component: Uint8Array): Stamp | undefined {
  for (const { id, body } of new Reader(component, PREAMBLE_BYTES).sections()) {
    try {
      if (id === 0 && body.name() === SECTION) return v.parse(STAMP, JSON.parse(new TextDecoder().decode(body.take())))
    } catch {
      // A stamp that is damaged, or of a later version, says nothing.
    }
  }
}
