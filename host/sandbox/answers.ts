import type { Call } from '../kernel/calls/call.ts'
import type { Release } from '../kernel/plugins/release.ts'
import { type Encoded, encode } from '../wire/codec.ts'
import { Fault } from '../wire/fault.ts'
import { encodeAroundBody } from '../wire/large-body.ts'
import type { Answer } from './boundary.ts'

export const STOP: Answer = { stop: true, fuel: 0 }

/** Puts the end of a call into the form that one plugin reads. */
export class Answers {
  readonly #release: Release

  constructor(release: Release) {
    this.#release = release
  }

  success(value: unknown, call: Call): Answer {
    call.awaiting = undefined
    try {
      return { value: encodeAroundBody(value) ?? this.#encode(value), fuel: call.fuel }
    } catch (error) {
      return this.failure(error, call)
    }
  }

  failure(error: unknown, call?: Call): Answer {
    const { code, message, details, transient } = Fault.from(error)
    const fault = { code, message: message.toWellFormed(), details: this.#ifItCrosses(details), transient }
    if (call) call.awaiting = undefined
    return { fault, fuel: call?.fuel ?? 0 }
  }

  #encode(value: unknown): Encoded {
    return encode(value, 'output', this.#release.driver?.prefersJson)
  }

  /** A trusted function may put anything in a fault's details. The fault matters more than they do. */
  #ifItCrosses(details: unknown): Encoded | undefined {
    try {
      return details === undefined ? undefined : this.#encode(details)
    } catch {
      return undefined
    }
  }
}
