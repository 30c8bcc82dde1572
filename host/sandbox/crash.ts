import { Fault, type FaultData } from '../wire/fault.ts'
import { clip } from '../wire/problem.ts'

/** A frame of Wasm in V8's stack traces, where the module names its functions. */
const FRAME = /^ +at (.+) \(wasm:\/\//gm

/** What ended a guest, when it was none of its limits. */
export function crashOf(error: unknown): FaultData {
  if (error instanceof Fault) return error.toJSON()
  if (!(error instanceof Error)) return { code: 'trap', message: 'it threw an exception that nothing caught' }
  const stack = [...(error.stack ?? '').matchAll(FRAME)].map(([, name]) => clip(name, 200))
  const overflow = error instanceof RangeError && /call stack/i.test(error.message)
  return { code: 'trap', message: overflow ? 'its stack overflowed' : clip(error.message, 500), details: { stack } }
}
