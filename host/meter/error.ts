/**
 * A binary that is malformed, invalid, or uses a feature that cannot be metered.
 *
 * @example
 * try { meter(bytes) } catch (error) { if (error instanceof MeterError) console.error(error.message) }
 */
export class MeterError extends Error {
  override readonly name = 'MeterError'
}

/**
 * A module that needs more memory to start than its budget has left.
 *
 * @example
 * try { budget.link(module, imports) } catch (error) { if (error instanceof MemoryLimitError) console.error(error.needed) }
 */
export class MemoryLimitError extends Error {
  override readonly name = 'MemoryLimitError'
  /** Bytes, with those that the budget's other instances hold. */
  readonly needed: number
  readonly limit: number

  constructor(needed: number, limit: number) {
    super(`The module needs ${needed} bytes of memory to start, and the limit is ${limit}. Raise the limit.`)
    this.needed = needed
    this.limit = limit
  }
}

export function refuse(feature: string): never {
  throw new MeterError(`The module uses ${feature}, which the meter does not support. Build it without that feature.`)
}
