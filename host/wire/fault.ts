export const FAULT_CODES = [
  'invalid-input',
  'invalid-output',
  'not-found',
  'denied',
  'out-of-fuel',
  'out-of-memory',
  'timeout',
  'too-large',
  'cancelled',
  'overloaded',
  'unavailable',
  'deadlock',
  'trap',
  'invalid-plugin',
  'failed',
] as const

export type FaultCode = (typeof FAULT_CODES)[number]

export interface FaultOptions {
  details?: unknown
  /** The same call may succeed if it is tried again. */
  transient?: boolean
  traceId?: string
  cause?: unknown
}

/** A fault as plain data: what crosses a thread, a socket or a journal. */
export interface FaultData extends Omit<FaultOptions, 'cause'> {
  code: FaultCode
  message: string
}

/**
 * Every failure that Mortise reports. The code says what kind it is, and the message what to do about it.
 *
 * @example
 * await host.call('markdown.render', {}).catch((fault: Fault) => fault.code) // 'invalid-input'
 */
export class Fault extends Error {
  override readonly name = 'Fault'
  readonly code: FaultCode
  readonly details: unknown
  readonly transient: boolean
  traceId: string | undefined

  constructor(code: FaultCode, message: string, options: FaultOptions = {}) {
    super(message, options)
    this.code = code
    this.details = options.details
    this.transient = options.transient ?? false
    this.traceId = options.traceId
  }

  /** The fault itself, or any other error as a fault with the given code. */
  static from(error: unknown, code: FaultCode = 'failed'): Fault {
    if (error instanceof Fault) return error
    return new Fault(code, error instanceof Error ? error.message : String(error), { cause: error })
  }

  static fromJSON(data: FaultData): Fault {
    return new Fault(data.code, data.message, data)
  }

  toJSON(): FaultData {
    const { code, message, details, transient, traceId } = this
    return { code, message, ...(details !== undefined && { details }), transient, ...(traceId && { traceId }) }
  }
}
