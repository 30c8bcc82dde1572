import { realClock } from '../kernel/time.ts'
import { failure } from '../services/faults.ts'
import { httpLimitReached } from '../services/http/limits.ts'
import type { Incoming, Transport } from '../services/http/transport.ts'
import type { ServiceOptions } from './bundled.ts'
import { IS_BROWSER } from './runtime.ts'

/** What the runtime has decompressed. A secret that is echoed in any other form could not be redacted. */
const DECODED = IS_BROWSER ? /^(gzip|br|deflate|zstd)$/ : /^(gzip|br)$/

type Patience = <T>(step: Promise<T>) => Promise<T>

/** A `Transport` on `fetch`. That tells neither when it has connected nor to which address. */
export function transportOn(send: NonNullable<ServiceOptions['fetch']>): Transport {
  return async ({ url, method, headers, body }, { from }, signal) => {
    const { httpSilence } = from.limits
    const patiently: Patience = (step) =>
      new Promise((resolve, reject) => {
        const expire = (): void => reject(httpLimitReached('httpSilence', from))
        const disarm = httpSilence < Infinity ? realClock.after(httpSilence, expire) : undefined
        step.then(resolve, (error) => reject(error?.cause?.code ? error.cause : error)).then(disarm)
      })
    const response = await patiently(
      send(url.href, {
        method,
        // A range of a compressed body cannot be decompressed.
        headers: [...headers, ['accept-encoding', headers.has('range') ? 'identity' : 'gzip, br']],
        body: body as BodyInit | undefined,
        signal,
        redirect: 'manual',
        // The page's cookies and address are not the plugin's to use.
        ...(IS_BROWSER && { credentials: 'omit', referrerPolicy: 'no-referrer' }),
      }),
    )
    if (response.type === 'opaqueredirect') {
      throw failure('bad-redirect', `${url.host} redirected, and a browser hides where to. Ask for the final address.`)
    }
    return incomingOf(response, patiently)
  }
}

function incomingOf(response: Response, patiently: Patience): Incoming {
  const names = [...response.headers.keys()].filter((name) => name !== 'content-encoding')
  const headers = Object.fromEntries(names.map((name) => [name, response.headers.get(name) as string]))
  const coding = response.headers.get('content-encoding')?.toLowerCase() || 'identity'
  const reader = response.body?.getReader()
  if (reader && coding !== 'identity') delete headers['content-length']
  return {
    status: response.status,
    headers,
    async read(): Promise<Uint8Array | null> {
      const bytes = reader && (await patiently(reader.read())).value
      if (!bytes || coding === 'identity' || DECODED.test(coding)) return bytes ?? null
      throw failure('bad-encoding', 'The response is compressed in a way that was not asked for.')
    },
    close: () => void reader?.cancel().catch(() => {}),
  }
}
