// Calls behind promises. None is made until the plugin has nothing else to do. Then a call that is alone takes one
// crossing to the host, and several are begun together.
import registry from 'mortise:plugin/registry@0.1.0'
import type { CallOptions } from '../context.ts'
import { decodeFault, faultOf } from './failure.ts'
import { nameOf, needHost } from './host.ts'
import { pending } from './pending.ts'
import { decode, type Encoded, encode } from './value.ts'

/** The host holds a bounded number of results for a plugin. Further calls wait here for their turn. */
const MAX_BEGUN = 32

export interface Call {
  capability: string
  input: Encoded
  resolve(output: unknown): void
  reject(reason: unknown): void
  ticket?: number
}

const waiting = new Set<Call>()
const begun = new Map<number, Call>()

export function call<Output = void>(capability: string, input?: unknown, options?: CallOptions): Promise<Output> {
  return new Promise<unknown>((resolve, reject) => {
    needHost(capability)
    const signal = options?.signal
    signal?.throwIfAborted()
    const made = { capability: nameOf(capability), input: encode(input), resolve, reject }
    waiting.add(made)
    pending.work = true
    signal?.addEventListener('abort', () => {
      cancel(made)
      reject(signal.reason)
    })
  }) as Promise<Output>
}

export function cancel(call: Call): void {
  waiting.delete(call)
  if (call.ticket === undefined || begun.get(call.ticket) !== call) return
  begun.delete(call.ticket)
  registry.cancel(call.ticket)
}

/** Makes the waiting call and settles it, if there is no other. */
export function settleLoneCall(): boolean {
  if (waiting.size !== 1 || begun.size) return false
  const [only] = waiting
  waiting.clear()
  try {
    only.resolve(decode(registry.call(only.capability, only.input)))
  } catch (thrown) {
    only.reject(faultOf(thrown))
  }
  return true
}

/** Waits until some begun call has ended, and settles it. False if there is none to wait for. */
export function settleNext(): boolean {
  const ended = begun.size ? registry.next() : null
  if (!ended) return false
  const [ticket, result] = ended
  const call = begun.get(ticket)
  begun.delete(ticket)
  if (result.tag === 'ok') call?.resolve(decode(result.val))
  else call?.reject(decodeFault(result.val))
  return true
}

/** Begins a call at once, whatever else is waiting. One that is refused is rejected, and gives false. */
export function begin(call: Call): boolean {
  try {
    call.ticket = registry.begin(call.capability, call.input)
    begun.set(call.ticket, call)
    return true
  } catch (thrown) {
    call.reject(faultOf(thrown))
    return false
  }
}

/** False if any was refused. */
export function beginWaiting(): boolean {
  let all = true
  for (const call of waiting) {
    if (begun.size >= MAX_BEGUN) break
    waiting.delete(call)
    all = begin(call) && all
  }
  return all
}

/** Calls that nobody awaited are still begun, since they were asked for. The host cancels those that do not end. */
export function endCalls(): void {
  if (!waiting.size && !begun.size) return
  beginWaiting()
  waiting.clear()
  begun.clear()
}
