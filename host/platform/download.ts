import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'
import { MAX_BINARY_BYTES } from './plugin-files.ts'

const MAX_REDIRECTS = 10
/** The largest binary arrives in this time over a slow line. */
const TIMEOUT = 300_000

const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1])$/.test(hostname)

/** The body of a response, if it is a success and no larger than a plugin may be. */
export async function bodyOf(response: Response): Promise<Uint8Array> {
  const name = response.url || 'The response'
  const tooLarge = new Fault('too-large', `${name} is larger than ${formatSize(MAX_BINARY_BYTES)}, the limit.`)
  if (!response.ok || Number(response.headers.get('content-length')) > MAX_BINARY_BYTES) {
    await response.body?.cancel()
    throw response.ok ? tooLarge : new Fault('not-found', `${name} answered ${response.status}. Check the address.`)
  }
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length
    if (size > MAX_BINARY_BYTES) throw tooLarge
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** Fetches a plugin's file. Anyone on the way could change plain HTTP, so that needs a hash for the caller to check. */
export async function download(address: string, hasHash: boolean, send: typeof fetch = fetch): Promise<Uint8Array> {
  const signal = AbortSignal.timeout(TIMEOUT)
  try {
    let url = new URL(address)
    const mayBePlain = (): boolean => hasHash || (isLoopback(url) && isLoopback(new URL(address)))
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      if (url.protocol !== 'https:' && !(url.protocol === 'http:' && mayBePlain())) {
        throw new Fault('denied', `${url} is not https. Use that, or for plain http give the file's SHA-256.`)
      }
      const response = await send(url, { redirect: 'manual', signal })
      const next = response.status >= 300 && response.status < 400 && response.headers.get('location')
      if (!next) return await bodyOf(response)
      await response.body?.cancel()
      url = new URL(next, url)
    }
  } catch (error) {
    if (error instanceof Fault) throw error
    const { message } = ((error as Error).cause ?? error) as Error
    throw new Fault('unavailable', `${address} cannot be fetched: ${message}`, { cause: error })
  }
  throw new Fault('unavailable', `${address} redirects more than ${MAX_REDIRECTS} times.`)
}
