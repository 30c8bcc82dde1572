import { Fault } from '../../wire/fault.ts'
import type { Bus } from '../events/bus.ts'
import type { Envelope, Event } from '../events/envelope.ts'
import { Listener } from '../events/listener.ts'
import { isPattern } from '../pattern.ts'

/** A listener that is a function of the embedder's. What it emits before it first waits has the event as its parent. */
export function functionListener(
  bus: Bus,
  name: string,
  order: number,
  handler: (event: Event<never>) => unknown,
): Listener {
  function deliver(cause: Envelope): unknown {
    const outer = bus.delivering
    bus.delivering = cause
    try {
      return handler(cause.event as Event<never>)
    } finally {
      bus.delivering = outer
    }
  }
  return new Listener(bus, { name, order, deliver })
}

export function checkPattern(pattern: string): string {
  if (typeof pattern === 'string' && isPattern(pattern)) return pattern
  throw new Fault('invalid-input', `"${pattern}" is neither an id such as notes.add nor a pattern such as notes.*.`)
}
