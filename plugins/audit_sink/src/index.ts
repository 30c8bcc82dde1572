import { type Context, definePlugin, type Event, type StoreOperation } from 'mortise/sdk'
import type { QueryOutputItem as Entry } from './manifest.d.ts'

/** Keys are listed in ascending order, so they count down: the newest entry comes first. */
const keyOf = (id: number): string => `entry/${String(Number.MAX_SAFE_INTEGER - id).padStart(16, '0')}`

async function keptIds(ctx: Context): Promise<{ first: number; last: number }> {
  return (await ctx.kv.get('ids')) ?? { first: 1, last: 0 }
}

/** A cluster's store takes one key at a time. The ids come last, so the next entry mends a write that was cut short. */
async function write(ctx: Context, operations: StoreOperation[]): Promise<void> {
  try {
    await ctx.kv.batch(operations)
  } catch (fault) {
    if ((fault as { details?: { atomic?: boolean } }).details?.atomic !== false) throw fault
    for (const operation of operations) await ctx.kv.batch([operation])
  }
}

async function record(fields: Omit<Entry, 'id' | 'at'>, ctx: Context): Promise<{ id: number }> {
  const { first, last } = await keptIds(ctx)
  const id = last + 1
  // After `keep` is lowered the record shrinks over several entries, so that no batch is large.
  const dropped = Math.min(100, Math.max(0, id - first + 1 - ctx.config.keep))
  await write(ctx, [
    { op: 'set', key: keyOf(id), value: { id, at: Date.now(), ...fields } },
    ...Array.from({ length: dropped }, (_, index): StoreOperation => ({ op: 'delete', key: keyOf(first + index) })),
    { op: 'set', key: 'ids', value: { first: first + dropped, last: id } },
  ])
  ctx.emit('audit_sink.recorded', { id, event: fields.event })
  return { id }
}

const store = ({ topic, source, traceId, payload }: Event, ctx: Context): Promise<unknown> =>
  record({ event: topic, source, traceId, data: payload }, ctx)

export default definePlugin({
  events: { 'task.completed': store, 'agent.error': store },
  capabilities: {
    'audit_sink.record'({ event, data = null }, ctx) {
      const { caller, traceId } = ctx.info()
      return record({ event, source: caller, traceId, data }, ctx)
    },

    async 'audit_sink.query'(query, ctx) {
      const { since = 0, before, limit = 100, ...wanted } = query ?? {}
      const after = before === undefined ? undefined : keyOf(before)
      const found: Entry[] = []
      for await (const { value: entry } of ctx.kv.entries<Entry>({ prefix: 'entry/', after })) {
        const matches = Object.entries(wanted).every(([field, value]) => entry[field as keyof Entry] === value)
        if (matches && entry.at >= since && found.push(entry) === limit) break
      }
      return found
    },

    async 'audit_sink.count'(_, ctx) {
      const { first, last } = await keptIds(ctx)
      return last - first + 1
    },
  },
})
