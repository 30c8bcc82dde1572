import type { ServiceCall } from '../../kernel/calls/registry.ts'

export interface Outgoing {
  url: URL
  method: string
  /** By lower-case name. */
  headers: Map<string, string>
  body?: Uint8Array | string
}

export interface Incoming {
  status: number
  /** By lower-case name. They describe the body as `read` gives it. */
  headers: Record<string, string>
  /** The next bytes, decompressed, or null at the end. */
  read(): Promise<Uint8Array | null>
  close(): void
}

/**
 * Makes one request, follows no redirect, and ends it when `signal` aborts. It keeps the limits `httpConnect` and
 * `httpSilence`. Of an error that is not a Fault only the `code` is passed on, since a message may quote the request.
 */
export type Transport = (request: Outgoing, call: ServiceCall, signal: AbortSignal) => Promise<Incoming>

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'https:' ? 443 : 80)

/** A URL's host and port, as grants spell them. */
export const addressOf = (url: URL): string => `${url.hostname}:${portOf(url)}`
