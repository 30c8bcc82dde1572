import { AbortController, AbortSignal } from './abort.ts'
import { HostDate, performance } from './clock.ts'
import { structuredClone } from './clone.ts'
import { console } from './console.ts'
import { DrainedPromise, fromAsync, queueMicrotask } from './promise.ts'
import { crypto, random } from './random.ts'
import { TextDecoder, TextEncoder } from './text.ts'
import { clearTimeout, setInterval, setTimeout } from './timers.ts'

Object.assign(globalThis, {
  self: globalThis,
  Promise: DrainedPromise,
  Date: HostDate,
  AbortController,
  AbortSignal,
  TextDecoder,
  TextEncoder,
  clearInterval: clearTimeout,
  clearTimeout,
  console,
  crypto,
  performance,
  queueMicrotask,
  setInterval,
  setTimeout,
  structuredClone,
})
Object.assign(Math, { random })
Object.assign(Array, { fromAsync })
// Frames of the SDK and of packages are dropped from a stack, and some of the author's must be left.
Error.stackTraceLimit = 32
