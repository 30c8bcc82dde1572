import type { Context } from 'hono'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import type { AccessOptions, Right } from '../types.ts'
import { headerOf } from './headers.ts'

/** A fault that has a status of its own. */
export class Refusal extends Fault {
  readonly status: number

  constructor(status: number, ...fault: ConstructorParameters<typeof Fault>) {
    super(...fault)
    this.status = status
  }
}

const TOKEN = /^[!-~]+$/
/** A page can only be rebound to this machine by a name that its owner controls, and these are none. */
const OWN_HOST = /^(localhost|\d{1,3}(\.\d{1,3}){3}|\[[\da-f:.]+\])$/

/** Decides who is answered: by the Host, the Origin and the token of a request. */
export class Access {
  readonly #token: string
  readonly #callToken: string | undefined
  readonly #hosts: Set<string> | 'any'
  /** Nearly every request names the host that the one before did. */
  #lastHost = 'localhost'

  constructor({ token, callToken, allowHosts = [] }: AccessOptions) {
    if (token === undefined) throw new Fault('invalid-input', 'The option token is not set. Give it a secret.')
    for (const one of [token, callToken ?? token]) {
      if (typeof one === 'string' && TOKEN.test(one)) continue
      throw new Fault('invalid-input', 'A token must be one or more ASCII characters, with no spaces.')
    }
    if (token === callToken) throw new Fault('invalid-input', 'The token that only calls must differ from the other.')
    this.#token = token
    this.#callToken = callToken
    this.#hosts = allowHosts === 'any' ? allowHosts : new Set(allowHosts.map(hostnameOf))
  }

  /** The right that a request has. It throws unless that includes the one that is needed. */
  admit(c: Context, needed: Right): Right {
    const host = headerOf(c, 'host') ?? new URL(c.req.url).host
    if (host !== this.#lastHost) this.#lastHost = this.#checkHost(host)
    const origin = headerOf(c, 'origin')
    if (origin !== undefined) this.#checkOrigin(origin, host)
    if (needed === 'none') return needed

    const given = /^bearer +(.+)$/i.exec(headerOf(c, 'authorization') ?? '')?.[1] ?? ''
    if (isSame(given, this.#token)) return 'admin'
    if (this.#callToken === undefined || !isSame(given, this.#callToken)) {
      const problem = given ? 'That token is wrong.' : 'A token is needed.'
      throw new Refusal(401, 'denied', `${problem} Send the server's in the header Authorization: Bearer TOKEN.`)
    }
    if (needed === 'call') return needed
    throw new Fault('denied', 'This token may only call. Use the one that administers, which is MORTISE_TOKEN.')
  }

  #checkHost(host: string): string {
    const name = hostnameOf(host)
    if (this.#hosts === 'any' || OWN_HOST.test(name) || this.#hosts.has(name)) return host
    throw new Fault('denied', `This server does not go by the name ${clip(name, 80)}. If it should, add --allow-host.`)
  }

  #checkOrigin(origin: string, host: string): void {
    const from = URL.canParse(origin) ? new URL(origin) : undefined
    if (from && (from.host === host.toLowerCase() || (this.#hosts !== 'any' && this.#hosts.has(from.hostname)))) return
    throw new Fault('denied', `A page from ${clip(origin, 80)} may not use this server.`)
  }
}

const hostnameOf = (host: string): string => host.toLowerCase().replace(/:\d*$/, '')

/** Its time tells nothing of how much of the secret was guessed. */
function isSame(given: string, secret: string): boolean {
  let difference = given.length ^ secret.length
  for (let at = 0; at < secret.length; at++) difference |= given.charCodeAt(at) ^ secret.charCodeAt(at)
  return difference === 0
}
