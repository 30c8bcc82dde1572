// What nodes say to each other. Whoever can publish to NATS can send anything, so each shape is checked on arrival.
import * as v from 'valibot'
import { Envelope } from '../kernel/events/envelope.ts'
import { isId } from '../kernel/pattern.ts'
import { type Awaitable, after } from '../wire/awaitable.ts'
import { decode, encode } from '../wire/codec.ts'
import { FAULT_CODES } from '../wire/fault.ts'
import type { Blobs } from './blobs.ts'
import { foreign } from './faults.ts'

export const ID = v.pipe(v.string(), v.check(isId))
export const NAME = v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/))
export const AMOUNT = v.pipe(v.number(), v.minValue(0))
export const TEXT = v.pipe(v.string(), v.maxLength(512))

const EVENT = v.object({ id: TEXT, topic: ID, source: NAME, traceId: TEXT, parentId: v.nullable(TEXT), depth: AMOUNT })

export const NOTICE = v.object({ event: EVENT, to: v.optional(v.literal('host')) })

export const TERMS = v.object({
  /** A capability to call. Without one, `event` is to be delivered: in its turn, or at once if the sender `waits`. */
  id: v.optional(ID),
  waits: v.optional(v.boolean()),
  /** With a call, the event in whose course it was made. */
  event: v.optional(EVENT),
  caller: NAME,
  depth: AMOUNT,
  limits: v.optional(v.object({ fuel: v.optional(AMOUNT), memory: v.optional(AMOUNT), timeout: v.optional(AMOUNT) })),
  values: v.optional(v.record(v.string(), v.unknown())),
  secrets: v.optional(v.record(v.string(), v.string())),
  progress: v.optional(v.boolean()),
  /** The plugins whose hooks have had their turn, or `*` for all. */
  hooked: v.optional(v.array(TEXT)),
  /** The `single` plugins that are waiting for it. */
  waiting: v.optional(v.array(NAME)),
})

export const FAULT = v.object({
  code: v.picklist(FAULT_CODES),
  message: v.string(),
  details: v.optional(v.unknown()),
  transient: v.optional(v.boolean()),
  traceId: v.optional(TEXT),
})

export type Terms = v.InferOutput<typeof TERMS>
export type Notice = v.InferOutput<typeof NOTICE>
type EventHead = v.InferOutput<typeof EVENT>

export const bytesOf = (value: unknown): Uint8Array => encode(value, 'input') as Uint8Array

export function checked<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const { success, output, issues } = v.safeParse(schema, value, FIRST_ONLY)
  if (success) return output
  throw foreign(v.getDotPath(issues[0])?.slice(0, 80))
}

const FIRST_ONLY = { abortEarly: true }

export function valueIn(wrapped: Uint8Array, blobs: Blobs): Awaitable<unknown> {
  return after(blobs.unwrap(wrapped), (bytes) => decode(bytes, 'input'))
}

export function headOf({ event: { id, topic, source, traceId, parentId }, depth }: Envelope): EventHead {
  return { id, topic, source, traceId, parentId, depth }
}

export function envelopeOf({ depth, ...event }: EventHead, payload: unknown): Envelope {
  return Envelope.adopt({ ...event, payload }, depth)
}
