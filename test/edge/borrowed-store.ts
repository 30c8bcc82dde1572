// A store in Node that is really the adapter of another runtime, on that runtime's own storage.
import { text } from 'node:stream/consumers'
import type { Store } from '../../host/services/kv/store.ts'
import { pack, unpack } from './app/lent-store.js'
import { listen, type Runner } from './runtimes.ts'

/** Small, so that most scans stop the adapter early and start it again from a later key. */
const PAGE = 3

export async function borrowStore(runner: Runner): Promise<{ empty(): Store; close(): Promise<void> }> {
  let poll = Promise.withResolvers<{ reply; answer(order: object): void }>()
  const server = await listen(async (request, response) => {
    const answer = (order) => response.writeHead(200, { 'access-control-allow-origin': '*' }).end(pack(order))
    poll.resolve({ reply: unpack(await text(request)), answer })
  })
  const running = runner.run({ lendTo: server.origin })
  const nextPoll = () => Promise.race([poll.promise, running])

  let turn = nextPoll()
  async function send(order: string, ...args: unknown[]) {
    turn = turn.then(({ answer }) => {
      poll = Promise.withResolvers()
      answer({ order, args })
      return nextPoll()
    })
    const { value, error } = (await turn).reply
    if (error) throw new Error(error)
    return value
  }

  let stores = 0
  return {
    empty() {
      const prefix = `${stores++}-`
      const get = (space, key) => send('get', prefix + space, key)
      return {
        waits: true,
        get,
        size: (space) => send('size', prefix + space),
        clear: (space) => send('clear', prefix + space),
        async scan(space, start, visit) {
          const entries = await send('page', prefix + space, start, PAGE)
          if (!entries.every(([key, value]) => visit(key, value)) || entries.length < PAGE) return
          await this.scan(space, `${entries.at(-1)[0]}\0`, visit)
        },
        async commit(space, { checks, writes, room }) {
          // A function cannot travel. Its verdict does, with the value for which that holds.
          const verdicts = []
          for (const { key, holds } of checks) {
            const seen = await get(space, key)
            verdicts.push({ key, seen, held: holds(seen) })
          }
          return send('commit', prefix + space, verdicts, [...writes], room)
        },
      }
    },
    async close() {
      await turn.then(({ answer }) => answer({}))
      await running
      server.close()
    },
  }
}
