/**
 * A binary that is malformed, invalid, or uses a feature that cannot be metered.
 *
 * @example
 * try { meter(bytes) } catch (error) { if (error instanceof MeterError) console.error(error.message) }
 */
export class MeterError extends Error {
  override readonly name = 'MeterError'
}
