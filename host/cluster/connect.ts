import { readFileSync } from 'node:fs'
import type { Authenticator, NatsConnection, NodeConnectionOptions } from '@nats-io/transport-node'
import { Fault } from '../wire/fault.ts'
import type { ClusterOptions } from './types.ts'

export type Libraries = typeof import('@nats-io/transport-node') &
  Pick<typeof import('@nats-io/jetstream'), 'jetstreamManager'> &
  Pick<typeof import('@nats-io/kv'), 'Kvm'> &
  Pick<typeof import('@nats-io/obj'), 'Objm'>

const DEFAULT_PORT = 4222

export async function loadLibraries(): Promise<Libraries> {
  try {
    const [core, { jetstreamManager }, { Kvm }, { Objm }] = await Promise.all([
      import('@nats-io/transport-node'),
      import('@nats-io/jetstream'),
      import('@nats-io/kv'),
      import('@nats-io/obj'),
    ])
    return { ...core, jetstreamManager, Kvm, Objm }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.endsWith('MODULE_NOT_FOUND')) throw error
    const command = 'npm install @nats-io/transport-node @nats-io/jetstream @nats-io/kv @nats-io/obj'
    throw new Fault('unavailable', `A cluster needs the NATS client. Install it beside Mortise:\n  ${command}`)
  }
}

/** A fault never repeats a URL, which may hold a password. */
function urlsOf(servers: ClusterOptions['servers']): URL[] {
  return [servers]
    .flat()
    .join(',')
    .split(',')
    .map((given) => {
      const text = given.includes('://') ? given.trim() : `nats://${given.trim()}`
      const url = URL.canParse(text) ? new URL(text) : undefined
      const isWhole = url?.hostname && url.pathname.length <= 1 && !/%(?![\da-f]{2})/i.test(text)
      if (isWhole && /^(nats|tls):$/.test(url.protocol)) return url
      const advice = 'Write nats://HOST:PORT or tls://HOST:PORT, with commas between several.'
      throw new Fault('invalid-input', `That is not the URL of a NATS server. ${advice}`)
    })
}

function read(file: string): Buffer {
  try {
    return readFileSync(file)
  } catch (error) {
    throw new Fault('not-found', `${file} cannot be read (${(error as NodeJS.ErrnoException).code}). Check the path.`)
  }
}

function authenticatorOf(nats: Libraries, urls: URL[], credentials?: string): Authenticator | undefined {
  if (credentials) {
    const text = read(credentials).toString().trim()
    if (!text.includes('-----')) return nats.nkeyAuthenticator(Buffer.from(text))
    return nats.credsAuthenticator(Buffer.from(`${text}\n`))
  }
  const url = urls.find(({ username }) => username)
  if (!url) return undefined
  const [user, password] = [url.username, url.password].map(decodeURIComponent)
  return password ? nats.usernamePasswordAuthenticator(user, password) : nats.tokenAuthenticator(user)
}

export async function connect(nats: Libraries, options: ClusterOptions, name: string): Promise<NatsConnection> {
  const urls = urlsOf(options.servers)
  const servers = urls.map(({ hostname, port }) => `${hostname}:${port || DEFAULT_PORT}`)
  const pems = Object.entries(options.tls ?? {}).flatMap(([part, file]) => (file ? [[part, String(read(file))]] : []))
  const needsTls = options.tls || urls.some(({ protocol }) => protocol === 'tls:')
  const settings: NodeConnectionOptions = {
    servers,
    name,
    authenticator: authenticatorOf(nats, urls, options.credentials),
    tls: needsTls ? Object.fromEntries(pems) : undefined,
    noEcho: true,
    noAsyncTraces: true,
    timeout: 5000,
    // A server that has vanished without closing its sockets is left within a lease.
    pingInterval: 3000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    ignoreAuthErrorAbort: true,
  }
  const connection = await nats.connect(settings).catch((error) => {
    const advice = 'Check the URL, and credentials and tls under cluster.'
    throw new Fault('unavailable', `NATS at ${servers.join(', ')} cannot be joined: ${error.message}.\n${advice}`)
  })
  if (connection.info?.jetstream) return connection
  await connection.close()
  throw new Fault('unavailable', `NATS at ${servers.join(', ')} has no JetStream. Start nats-server with --jetstream.`)
}
