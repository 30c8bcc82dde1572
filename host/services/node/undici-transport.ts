import { lookup } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import { pipeline, type Readable, type Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
// For the bare name, Bun substitutes a module of its own, which has no connector.
import { Agent, buildConnector, type Dispatcher } from 'undici/index.js'
import type { ServiceCall } from '../../kernel/calls/registry.ts'
import type { Release } from '../../kernel/plugins/release.ts'
import { denial, failure } from '../faults.ts'
import { httpLimitReached } from '../http/limits.ts'
import { addressOf, type Incoming, type Outgoing, portOf } from '../http/transport.ts'
import { objection, type Reach } from './addresses.ts'

const PIECES = { chunkSize: 65_536 }
const DECODERS = new Map<string, () => Transform>([
  ['gzip', (): Transform => createUnzip(PIECES)],
  ['x-gzip', (): Transform => createUnzip(PIECES)],
  ['deflate', (): Transform => createUnzip(PIECES)],
  ['br', (): Transform => createBrotliDecompress(PIECES)],
])

/** A wildcard grant has hosts without end, and each would keep its idle connections. Past this many, all are let go. */
const MAX_ORIGINS = 8

class RefusedAddress extends Error {}

interface Pools {
  agent?: Agent
  /** The ports that were reserved when the agent was made. */
  reserved?: Reach['reserved']
  origins: Set<string>
}

const newPools = (): Pools => ({ origins: new Set() })

/** A `Transport` on undici. `reserved` must be a new set whenever a port is added to it. */
export async function send(
  { url, method, headers, body }: Outgoing,
  call: ServiceCall,
  signal: AbortSignal,
  reserved: Reach['reserved'],
): Promise<Incoming> {
  const explain = (error: NodeJS.ErrnoException): never => {
    if (error instanceof RefusedAddress)
      throw denial(call, `net:${addressOf(url)}`, `reach ${url.host}: ${error.message}`)
    if (error.code === 'UND_ERR_CONNECT_TIMEOUT') throw httpLimitReached('httpConnect', call.from)
    throw /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(error.code ?? '') ? httpLimitReached('httpSilence', call.from) : error
  }
  const { origin, pathname, search } = url
  // A range of a compressed body cannot be decompressed.
  const all = ['accept-encoding', headers.has('range') ? 'identity' : 'gzip, br', ...[...headers].flat()]
  if (!headers.has('user-agent')) all.push('user-agent', 'mortise')
  const agent = agentFor(call.from, origin, reserved)
  const response = await agent
    .request({ origin, path: pathname + search, method, headers: all, body, signal })
    .catch(explain)
  return incomingOf(response, method, explain)
}

/** Each plugin has connections of its own, or it could ride on one to an address that only another is granted. */
function agentFor(owner: Release, origin: string, reserved: Reach['reserved']): Agent {
  const pools = owner.scope.local(newPools)
  const { size } = pools.origins.add(origin)
  if (pools.agent && pools.reserved === reserved && size <= MAX_ORIGINS) return pools.agent

  if (pools.agent) pools.agent.close().catch(() => {})
  else owner.scope.defer(() => pools.agent?.destroy().catch(() => {}))
  const [timeout, silence] = [owner.limits.httpConnect, owner.limits.httpSilence].map((ms) => (ms < Infinity ? ms : 0))
  const connect = connector({ granted: owner.trusted ? 'all' : owner.grants.granted, reserved }, timeout)
  pools.agent = new Agent({ connect, headersTimeout: silence, bodyTimeout: silence, maxHeaderSize: 32_768 })
  pools.reserved = reserved
  pools.origins = new Set([origin])
  return pools.agent
}

/** The check is inside the socket's own look-up, so there is no second answer that could differ from the first. */
function connector(reach: Reach, timeout: number): buildConnector.connector {
  return (options, callback): void => {
    const port = portOf(new URL(`${options.protocol}//${options.host}`))
    const refusalOf = (address: string): RefusedAddress | undefined => {
      const words = objection(address, port, reach)
      return words === undefined ? undefined : new RefusedAddress(`${address} ${words}`)
    }
    const guarded: LookupFunction = (hostname, { all, ...hints }, answer) =>
      lookup(hostname, { ...hints, all: true }, (error, found) => {
        const allowed = found?.filter(({ address }) => !refusalOf(address))
        // The refusal names an address to grant, and `localhost` often has ::1 first, where few servers listen.
        const named = found?.find(({ family }) => family === 4) ?? found?.[0]
        if (error || allowed.length === 0) answer(error ?? (refusalOf(named?.address ?? '') as Error), [])
        else if (all) answer(null, allowed)
        else answer(null, allowed[0].address, allowed[0].family)
      })
    // An address that is written out is not looked up.
    const refusal = isIP(options.hostname) ? refusalOf(options.hostname) : undefined
    if (refusal) queueMicrotask(() => callback(refusal, null))
    else buildConnector({ timeout, lookup: guarded, maxCachedSessions: 0 })(options, callback)
  }
}

function incomingOf(response: Dispatcher.ResponseData, method: string, explain: (error: Error) => never): Incoming {
  const { statusCode: status, body } = response
  const { 'content-encoding': coding = 'identity', ...rest } = Object.fromEntries(
    Object.entries(response.headers).map(([name, value]) => [name, [value].flat().join(', ')]),
  )
  const isEmpty = method === 'HEAD' || status === 204 || status === 304 || rest['content-length'] === '0'
  const isPlain = isEmpty || /^(identity)?$/i.test(coding)
  if (!isPlain) delete rest['content-length']
  // An error reaches whoever reads. With no reader, it must not reach the process.
  body.on('error', () => {})

  const decoded = (): Readable => {
    const decoder = DECODERS.get(coding.toLowerCase())
    if (!decoder) throw failure('bad-encoding', 'The response is compressed in a way that was not asked for.')
    return pipeline(body, decoder(), () => {})
  }
  let pieces: AsyncIterator<Uint8Array> | undefined
  return {
    status,
    headers: rest,
    async read(): Promise<Uint8Array | null> {
      pieces ??= (isPlain ? body : decoded())[Symbol.asyncIterator]()
      return (await pieces.next().catch(explain)).value ?? null
    },
    close(): void {
      body.destroy()
      pieces?.return?.().catch(() => {})
    },
  }
}
