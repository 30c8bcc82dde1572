// The world outside a plugin under test: made-up servers and plugins, and services that fail, stall and answer oddly.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Call } from '../../kernel/calls/call.ts'
import type { Next } from '../../kernel/calls/path.ts'
import { isServiceId } from '../../kernel/manifest.ts'
import type { Awaitable } from '../../wire/awaitable.ts'
import { Fault, type FaultCode } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { Random } from '../random.ts'
import { anyValue, text } from '../values.ts'

/** The message of every fault that is made here, by which it is known if a plugin passes it on. */
export const INJECTED = 'mortise fuzz made this fail.'

/** Sleeps take no time in a test, so a plugin's own timeout comes before the end of even a short stall. */
const STALL_MS = 5
const CODES: FaultCode[] = ['failed', 'unavailable', 'too-large', 'denied', 'overloaded']
const STATUSES = [200, 200, 200, 204, 304, 404, 429, 500]
/** The clock, random bytes, the log and the configuration do not fail, and runtimes rely on that. */
const CAN_FAIL = /^(kv|fs|http|job|context|admin)\.|^timer\.start$/

const encoder = new TextEncoder()

/** Middleware that stands between one plugin and all that it calls. No request gets past it to a network. */
export class Trouble {
  #random: Random | undefined
  readonly #bodies = new Map<number, Uint8Array>()
  #streams = 0

  /** Starts a step. Without a seed, nothing goes wrong. */
  begin(seed: number | undefined): void {
    this.#random = seed === undefined ? undefined : new Random(seed)
  }

  answer(call: Call, next: Next): Awaitable<unknown> {
    const { capability } = call
    const isRemote = !isServiceId(capability) || capability.startsWith('http.')
    const random = this.#random
    if (random && (isRemote || CAN_FAIL.test(capability))) {
      const fail = (code: FaultCode): never => {
        throw new Fault(code, INJECTED, { transient: random.chance(0.5) })
      }
      if (random.chance(0.25)) return fail(random.pick(CODES))
      if (isRemote && !call.sync && random.chance(0.15)) return sleep(STALL_MS).then(() => fail('timeout'))
      const odd = random.chance(0.6) ? oddAnswer(capability, random) : undefined
      if (odd !== undefined) return odd
    }
    return capability.startsWith('http.') ? this.#serve(call) : next(call)
  }

  #serve({ capability, input }: Call): unknown {
    const { url, stream } = input as { url: string; stream: boolean | number }
    if (capability !== 'http.fetch') {
      const rest = this.#bodies.get(stream as number)
      this.#bodies.delete(stream as number)
      return capability === 'http.read' ? (rest ?? null) : null
    }
    const random = this.#random
    const body = random ? oddBody(random) : encoder.encode('{}')
    const headers = random?.chance(0.5) ? {} : { 'content-type': 'application/json' }
    const head = { status: random?.pick(STATUSES) ?? 200, headers, url }
    if (!stream) return { ...head, body }
    this.#bodies.set(++this.#streams, body)
    return { ...head, stream: this.#streams }
  }
}

/** What could truly come back: another plugin says anything, and what is stored may be gone. */
function oddAnswer(capability: string, random: Random): unknown {
  if (!isServiceId(capability)) return random.chance(0.3) ? null : anyValue(random)
  return capability === 'kv.get' ? null : undefined
}

function oddBody(random: Random): Uint8Array {
  const json = encoder.encode(stringify(anyValue(random)))
  return random.oneOf(
    () => json,
    () => json.slice(0, random.below(json.length)),
    () => encoder.encode(text(random, 4000)),
    () => random.bytes(random.size(4000)),
  )
}
