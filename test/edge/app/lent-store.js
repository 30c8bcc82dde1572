// Lends this runtime's store to test/edge/borrowed-store.ts. It asks for its orders, since a page cannot listen.
const OPEN_ENDED = 'open-ended'

function spell(_, value) {
  if (value instanceof Uint8Array) return { bytes: value.toBase64() }
  return value === Infinity ? OPEN_ENDED : value
}

function read(_, value) {
  if (typeof value?.bytes === 'string') return Uint8Array.fromBase64(value.bytes)
  return value === OPEN_ENDED ? Infinity : value
}

export const pack = (message) => JSON.stringify(message, spell)
export const unpack = (text) => JSON.parse(text, read)

const ORDERS = {
  get: (store, space, key) => store.get(space, key),
  size: (store, space) => store.size(space),
  clear: (store, space) => store.clear(space),

  async page(store, space, start, length) {
    const entries = []
    await store.scan(space, start, (key, value) => entries.push([key, value.slice()]) < length)
    return entries
  },

  commit: (store, space, checks, writes, room) =>
    store.commit(space, {
      checks: checks.map(({ key, seen, held }) => ({ key, holds: (value) => held && pack(value) === pack(seen) })),
      writes: new Map(writes.map(([key, value]) => [key, value ?? undefined])),
      room,
    }),
}

export async function lend(store, url) {
  for (let reply = {}; ; ) {
    const { order, args } = unpack(await (await fetch(url, { method: 'POST', body: pack(reply) })).text())
    if (!order) return {}
    try {
      reply = { value: await ORDERS[order](store, ...args) }
    } catch (error) {
      reply = { error: error.stack }
    }
  }
}
