export interface FaultOptions {
  /** More about it, for programs. */
  details?: unknown
  /** The same call may succeed if it is tried again. */
  transient?: boolean
}

/**
 * A failure: the host's, another plugin's or this one's own. One that a handler throws reaches its caller as `failed`,
 * with its code in the details.
 *
 * @example
 * throw new Fault('no-such-note', `There is no note called ${title}.`, { details: { title } })
 */
export class Fault extends Error {
  override readonly name = 'Fault'
  /** Such as `denied` or `not-found` from the host, or any word of a plugin's own. */
  readonly code: string
  readonly details: unknown
  readonly transient: boolean

  constructor(code: string, message: string, { details, transient = false }: FaultOptions = {}) {
    super(message)
    this.code = code
    this.details = details
    this.transient = transient
  }
}
