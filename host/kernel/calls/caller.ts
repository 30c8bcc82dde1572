import { Fault } from '../../wire/fault.ts'
import { now } from '../time.ts'
import { Call, type CallOptions } from './call.ts'
import type { InputOf, Outcome, OutputOf } from './outcome.ts'
import { Parcel } from './parcel.ts'
import type { Path } from './path.ts'

/** The three ways in which the embedder calls: through the host, or through the handle of one plugin. */
export class Caller {
  readonly #path: Path
  readonly #qualify: ((id: string) => string) | undefined

  constructor(path: Path, qualify?: (id: string) => string) {
    this.#path = path
    this.#qualify = qualify
  }

  /**
   * The capability's output, or a rejection with a Fault.
   *
   * @example
   * const html = await host.call('markdown.render', { text: '# Hi' }, { signal })
   */
  call<Id extends string>(id: Id, input?: InputOf<Id>, options?: CallOptions): Promise<OutputOf<Id>> {
    try {
      return Promise.resolve(this.#path.send(this.#callTo(id, input, options))) as Promise<OutputOf<Id>>
    } catch (fault) {
      return Promise.reject(fault)
    }
  }

  /**
   * Like `call`, but it never rejects, and tells what the call used.
   *
   * @example
   * const { ok, usage } = await host.tryCall('markdown.render', { text })
   */
  async tryCall<Id extends string>(id: Id, input?: InputOf<Id>, options?: CallOptions): Promise<Outcome<OutputOf<Id>>> {
    const start = now()
    const call = this.#callTo(id, input, options)
    const usage = (): Outcome['usage'] => ({ fuel: call.fuel, memory: call.memory, ms: now() - start })
    try {
      return { ok: true, value: (await this.#path.send(call)) as OutputOf<Id>, usage: usage() }
    } catch (error) {
      return { ok: false, fault: Fault.from(error), usage: usage() }
    }
  }

  /**
   * For a plugin in the `sync` placement, or a trusted function that returns no promise.
   *
   * @example
   * const html = host.callSync('markdown.render', { text })
   */
  callSync<Id extends string>(id: Id, input?: InputOf<Id>, options?: CallOptions): OutputOf<Id> {
    const call = this.#callTo(id, input, options)
    call.sync = true
    return this.#path.send(call) as OutputOf<Id>
  }

  #callTo(id: string, input: unknown, options?: CallOptions): Call {
    return new Call('call', this.#qualify?.(id) ?? id, new Parcel(input ?? null), undefined, options)
  }
}
