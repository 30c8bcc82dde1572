import { Fault } from '../fault.ts'
import { authorFrames } from './origins.ts'
import { decode, type Encoded, encode } from './value.ts'

/** The contract's `fault`. */
export interface EncodedFault {
  code: string
  message: string
  details: Encoded | null
  transient: boolean
}

export function decodeFault({ code, message, details, transient }: EncodedFault): Fault {
  return new Fault(code, message, { details: details ? decode(details) : undefined, transient })
}

/** What an import threw, as a fault if it is one. */
export function faultOf(thrown: unknown): unknown {
  const payload = (thrown as { payload?: EncodedFault } | null)?.payload
  return payload ? decodeFault(payload) : thrown
}

/** What a handler threw, for its caller. A `Fault` is meant, and anything else says where it came from. */
export function encodeFault(thrown: unknown): EncodedFault {
  try {
    const fault = thrown instanceof Fault ? thrown : new Fault('uncaught', describe(thrown))
    return {
      code: String(fault.code).toWellFormed(),
      message: String(fault.message).toWellFormed(),
      details: fault.details === undefined ? null : encode(fault.details),
      transient: Boolean(fault.transient),
    }
  } catch (error) {
    // Its details cannot cross, or it cannot be made into text.
    return encodeFault(error)
  }
}

/** An error's message, and under it the frames of its stack that are in the author's own files. */
export function describe(thrown: unknown): string {
  if (!(thrown instanceof Error)) return typeof thrown === 'object' ? JSON.stringify(thrown) : String(thrown)
  const frames = authorFrames(String(thrown.stack), JSON.parse(MORTISE_ORIGINS()))
  const lines = frames.map(({ name, place }) => (name === '<anonymous>' ? place : `${name} (${place})`))
  return [`${thrown.name}: ${thrown.message}`, ...lines].join('\n    at ')
}

/** QuickJS throws null when it has no room left even for the error. */
export function isOutOfMemory(thrown: unknown): boolean {
  return (
    thrown === null || (thrown instanceof Error && thrown.name === 'InternalError' && /memory/.test(thrown.message))
  )
}
