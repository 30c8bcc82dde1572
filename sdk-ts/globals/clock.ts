// The engine reads the time through WASI, which a plugin is built without. These ask the host, so that they are recorded.
import { callNow, entries } from '../runtime/host.ts'

const EngineDate = Date
const engineNow = Date.now

function read(): { ms: number; monotonic: number } {
  return entries.count ? callNow('clock.now') : { ms: engineNow(), monotonic: 0 }
}

export const performance = {
  now: (): number => read().monotonic,
  get timeOrigin(): number {
    const { ms, monotonic } = read()
    return ms - monotonic
  },
}

const now = (): number => Math.floor(read().ms)

/** Shares its prototype with the engine's, so that there is one kind of date. */
export function HostDate(...parts: unknown[]): unknown {
  if (!new.target) return new EngineDate(now()).toString()
  return Reflect.construct(EngineDate, parts.length ? parts : [now()], new.target)
}

Object.defineProperties(HostDate, {
  ...Object.getOwnPropertyDescriptors(EngineDate),
  now: { value: now, configurable: true, writable: true },
})
EngineDate.prototype.constructor = HostDate

/** Every WASI function is a stub that traps, and the engine's clock is the nearest one. */
export function trap(): never {
  return engineNow() as never
}
