import * as v from 'valibot'
import type { ServiceCall } from '../../kernel/calls/registry.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import { Fault } from '../../wire/fault.ts'
import { MAX_DEPTH, MAX_ITEMS, MAX_VALUE_BYTES } from '../../wire/limits.ts'
import { shape } from '../../wire/shape.ts'
import type { Quota } from '../quota.ts'
import { pack, Records, unpack } from './records.ts'
import { bytesOfKey, type Commit, type Store } from './store.ts'

/** With its space's name, a key of this length fits every store. */
const MAX_KEY_BYTES = 1024
/** One batch holds up every other writer. */
const MAX_OPERATIONS = 1000
const PAGE = { usual: 100, most: 1000 }
/** A page ends before this many bytes, so that it fits in a value: no item takes less than one. */
const PAGE_BYTES = MAX_ITEMS / 2

const PREFIX = v.pipe(
  v.string(),
  v.check(
    (key) => key.isWellFormed() && (key.length * 3 <= MAX_KEY_BYTES || bytesOfKey(key) <= MAX_KEY_BYTES),
    `text of at most ${MAX_KEY_BYTES} bytes`,
  ),
)
const KEY = v.pipe(PREFIX, v.minLength(1))
const LIST = v.nullish(
  v.object({
    prefix: v.nullish(PREFIX),
    after: v.nullish(PREFIX),
    limit: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(1))),
  }),
)
const OPERATION = v.object({ op: v.picklist(['set', 'delete', 'check']), key: KEY, value: v.optional(v.unknown()) })
const BATCH = v.object({ operations: v.pipe(v.array(OPERATION), v.maxLength(MAX_OPERATIONS)) })

type Operation = v.InferInput<typeof OPERATION>

interface Page {
  entries: { key: string; value: unknown }[]
  more: boolean
}

const NEEDS = ['kv']

export function serveKv(kernel: Kernel, store: Store, quota: Quota): void {
  const records = new Records('kv', kernel, store, quota)
  const serve = <Schema extends v.GenericSchema>(
    id: string,
    effects: 'read' | 'write',
    input: Schema,
    run: (input: v.InferInput<Schema>, call: ServiceCall) => Awaitable<unknown>,
  ): void => {
    kernel.registry.serve<v.InferInput<Schema>>(id, {
      effects,
      input: shape(input),
      needs: () => NEEDS,
      waits: store.waits,
      run: store.waits ? (input, call): Promise<unknown> => call.race(Promise.resolve(run(input, call))) : run,
    })
  }

  const apply = (operations: Operation[], call: ServiceCall): Awaitable<boolean> => {
    const writes: Commit['writes'] = new Map()
    const expected = new Map<string, unknown[]>()
    for (const { op, key, value = null } of operations) {
      if (op === 'check') expected.set(key, [...(expected.get(key) ?? []), value])
      else writes.set(key, op === 'set' ? packListable(key, value) : undefined)
    }
    const checks = Array.from(expected, ([key, values]) => ({
      key,
      holds(bytes?: Uint8Array): boolean {
        const stored = unpack(bytes)
        return values.every((value) => isSame(value, stored))
      },
    }))
    return records.commit(call.from, writes, checks, call)
  }

  serve('kv.get', 'read', v.object({ key: KEY }), ({ key }, { from }) => records.get(from.name, key))
  serve('kv.set', 'write', v.object({ key: KEY, value: v.unknown() }), ({ key, value }, call) =>
    after(apply([{ op: 'set', key, value }], call), () => null),
  )
  serve('kv.delete', 'write', v.object({ key: KEY }), ({ key }, call) =>
    after(apply([{ op: 'delete', key }], call), () => null),
  )
  serve('kv.batch', 'write', BATCH, ({ operations }, call) => apply(operations, call))
  serve('kv.list', 'read', LIST, (input, { from }) => list(records, from.name, input))
}

function list(records: Records, name: string, input: v.InferInput<typeof LIST>): Awaitable<Page> {
  const prefix = input?.prefix ?? ''
  const last = input?.after ?? ''
  const limit = Math.min(input?.limit ?? PAGE.usual, PAGE.most)
  const page: Page = { entries: [], more: false }
  let bytes = 0
  const scanned = records.scan(name, comesBefore(last, prefix) ? prefix : `${last}\0`, (key, value) => {
    if (!key.startsWith(prefix)) return false
    bytes += key.length + value.length
    page.more = page.entries.length === limit || (page.entries.length > 0 && bytes > PAGE_BYTES)
    if (!page.more) page.entries.push({ key, value: unpack(value) })
    return !page.more
  })
  return after(scanned, () => page)
}

/** By code point, which is the order of UTF-8, and not that of `<`. */
function comesBefore(a: string, b: string): boolean {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return (a.codePointAt(at) ?? -1) < (b.codePointAt(at) ?? -1)
}

/** A value that could be stored and then not listed would hide every key after it. */
function packListable(key: string, value: unknown): Uint8Array {
  const bytes = pack(value)
  if (bytes.length > MAX_VALUE_BYTES - 2 * MAX_KEY_BYTES) {
    throw new Fault('too-large', 'A value in kv must be a little under 16 MiB. Keep it as a file in the data mount.')
  }
  // Each level and each item takes a byte at least, so most values are too short to meet either limit.
  if (bytes.length > MAX_DEPTH - 4 && !(typeof value === 'string' || value instanceof Uint8Array)) {
    pack({ entries: [{ key, value }], more: true })
  }
  return bytes
}

/** Languages write a map's keys in orders of their own, so values are compared, and not their bytes. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b || Object.is(a, b)
  if (a instanceof Date || b instanceof Date) return a.valueOf() === b.valueOf() && a instanceof Date
  if (a instanceof Uint8Array || b instanceof Uint8Array) {
    return a instanceof Uint8Array && b instanceof Uint8Array && a.length === b.length && a.every((x, i) => x === b[i])
  }
  const entries = Object.entries(a)
  if (Array.isArray(a) !== Array.isArray(b) || entries.length !== Object.keys(b).length) return false
  return entries.every(([key, value]) => Object.hasOwn(b, key) && isSame(value, b[key as keyof typeof b]))
}
