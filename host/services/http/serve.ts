import * as v from 'valibot'
import type { Kernel } from '../../kernel/kernel.ts'
import { Fault } from '../../wire/fault.ts'
import { shape } from '../../wire/shape.ts'
import type { Variables } from '../env.ts'
import { failure } from '../faults.ts'
import { FETCH, type FetchInput, requestOf, requireUrl } from './request.ts'
import { Secrets } from './secrets.ts'
import { Transfer } from './transfer.ts'
import { addressOf, type Transport } from './transport.ts'

/** A stream that has ended is remembered, so that its reader learns how, until there are this many in all. */
const MAX_REMEMBERED = 128

const STREAM = shape(v.object({ stream: v.number() }))

const newStreams = (): Map<number, { transfer: Transfer; isRead: boolean }> => new Map()

export function serveHttp({ registry }: Kernel, transport: Transport, variables: Variables): void {
  registry.serve<FetchInput>('http.fetch', {
    effects: 'write',
    input: shape(FETCH),
    needs: ({ url }) => [`net:${addressOf(requireUrl(url))}`],
    waits: true,
    run(input, call): Promise<object> {
      const request = requestOf(input)
      const secrets = new Secrets(call, variables)
      secrets.fill(request)
      const streams = call.from.scope.local(newStreams)
      const transfer = new Transfer(call.from, request)
      // A stream may outlast its call, but a call that is stopped takes its instance and the stream's number with it.
      if (input.stream) call.parent?.watch(transfer.close)
      const fetch = async (): Promise<object> => {
        const head = await transfer.start(transport, call, secrets)
        return input.stream ? { ...head, stream: keep(streams, transfer) } : { ...head, body: await transfer.readAll() }
      }
      return transfer.during(call, fetch())
    },
  })

  registry.serve<{ stream: number }>('http.read', {
    effects: 'write',
    input: STREAM,
    waits: true,
    async run({ stream }, call): Promise<Uint8Array | null> {
      const entry = call.from.scope.local(newStreams).get(stream)
      if (!entry) throw new Fault('not-found', `${call.from.name} has no open stream ${stream}.`)
      if (entry.isRead) throw failure('conflict', `The stream ${stream} is already being read. Wait for that first.`)
      entry.isRead = true
      try {
        return await entry.transfer.during(call, entry.transfer.read())
      } finally {
        entry.isRead = false
      }
    },
  })

  registry.serve<{ stream: number }>('http.close', {
    effects: 'write',
    input: STREAM,
    run({ stream }, { from }): null {
      const streams = from.scope.local(newStreams)
      streams.get(stream)?.transfer.close()
      streams.delete(stream)
      return null
    },
  })
}

function keep(streams: ReturnType<typeof newStreams>, transfer: Transfer): number {
  for (const [id, other] of streams) if (streams.size >= MAX_REMEMBERED && !other.transfer.isOpen) streams.delete(id)
  // Drawn by chance, so that one call to a per-call plugin cannot count its way to the stream of another.
  let id = 0
  while (id === 0 || streams.has(id)) id = crypto.getRandomValues(new Uint32Array(1))[0] >>> 1
  streams.set(id, { transfer, isRead: false })
  return id
}
