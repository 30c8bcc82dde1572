// The calls that are answered before anything else in the plugin runs.
import bus from 'mortise:plugin/bus@0.1.0'
import registry from 'mortise:plugin/registry@0.1.0'
import { faultOf } from './failure.ts'
import { decode, encode } from './value.ts'

/** The host's entries into this instance. */
export const entries = {
  /** Zero while the top level runs, which is when the plugin is built and there is no host. */
  count: 0,
}

export function needHost(what: string): void {
  if (entries.count) return
  throw new Error(`${what} needs the host, and a plugin's top level runs when it is built. Move this into start.`)
}

export function callNow<Output = void>(capability: string, input?: unknown): Output {
  needHost(capability)
  try {
    return decode(registry.call(capability, encode(input))) as Output
  } catch (thrown) {
    throw faultOf(thrown)
  }
}

export function emit(topic: string, payload?: unknown): void {
  try {
    bus.emit(nameOf(topic), encode(payload))
  } catch (thrown) {
    throw faultOf(thrown)
  }
}

export function dispatch(topic: string, payload?: unknown): unknown {
  try {
    return decode(bus.dispatch(nameOf(topic), encode(payload)))
  } catch (thrown) {
    throw faultOf(thrown)
  }
}

/** The bindings would trap on anything but Unicode text. */
export function nameOf(name: unknown): string {
  if (typeof name !== 'string') throw new TypeError(`A capability or topic is named by a string, not by ${typeof name}`)
  return name.toWellFormed()
}

export function log(level: string, message: string, fields?: object): void {
  try {
    callNow('log.write', { level, message: String(message).toWellFormed(), fields })
  } catch (error) {
    // A line that the host refuses, as too long or one too many, is no reason to fail the work that it tells of.
    if (error instanceof TypeError) throw error
  }
}
