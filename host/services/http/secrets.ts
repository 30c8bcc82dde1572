import type { ServiceCall } from '../../kernel/calls/registry.ts'
import { WEB_PORTS } from '../../kernel/permission.ts'
import { Fault } from '../../wire/fault.ts'
import { lookUp, type Variables } from '../env.ts'
import { denial } from '../faults.ts'
import { Redactor } from './redactor.ts'
import { headersTooLarge, isHeaderValue, MAX_HEADER_BYTES, MAX_URL_LENGTH } from './request.ts'
import { addressOf, type Outgoing, portOf } from './transport.ts'

const IN_HEADER = /\{\{secret:(\w{1,200})\}\}/g
/** A library that builds a query escapes the braces and the colon. */
const IN_QUERY = /(?:\{|%7[Bb]){2}secret(?::|%3[Aa])(\w{1,200})(?:\}|%7[Dd]){2}/g

/** As it would stand in a URL, whose parser escapes one character that `encodeURIComponent` does not. */
const escaped = (value: string): string => encodeURIComponent(value.toWellFormed()).replaceAll("'", '%27')

/** How an echo may be spelled: as it is, as we send it in a query, in a form, in a parsed URL, and in JSON. */
function formsOf(value: string): string[] {
  const url = new URL('http://host')
  url.search = `=${value}`
  const inForm = new URLSearchParams({ '': value }).toString()
  const forms = [value, escaped(value), inForm.slice(1), url.search.slice(2), JSON.stringify(value).slice(1, -1)]
  return forms.filter(Boolean)
}

/** The secrets of one fetch: filled in on the way out, kept from other hosts, and taken out on the way back. */
export class Secrets {
  /** The headers that hold one. */
  readonly headers = new Set<string>()
  readonly #call: ServiceCall
  readonly #variables: Variables
  /** By name, each that a host on the way may know, from this request or an earlier one. */
  readonly #known = new Map<string, string[]>()

  constructor(call: ServiceCall, variables: Variables) {
    this.#call = call
    this.#variables = variables
  }

  /** Only what the plugin wrote is filled in, and never what a server sends it on to. */
  fill({ url, headers }: Outgoing): void {
    let bytes = 0
    const valueFor = (name: string): string => {
      const value = this.#release(name, url)
      bytes += value.length
      if (bytes > MAX_HEADER_BYTES) throw headersTooLarge()
      return value
    }
    for (const [header, text] of headers) {
      const filled = text.replace(IN_HEADER, (_, name) => {
        const value = valueFor(name)
        if (isHeaderValue(value)) return value
        throw new Fault('invalid-input', `The secret ${name} has a line break or another character that no header may.`)
      })
      if (filled !== text) this.headers.add(header)
      headers.set(header, filled)
    }
    const query = url.search.replace(IN_QUERY, (_, name) => escaped(valueFor(name)))
    if (query.length > MAX_URL_LENGTH) throw new Fault('too-large', 'With its secrets, the URL is too long.')
    if (query !== url.search) url.search = query
    this.visit(url)
  }

  /** Notes the secrets that are bound to a host which is about to be asked. */
  visit(url: URL): void {
    const { grants } = this.#call.from
    for (const words of grants.granted) {
      const name = /^secret:(\w+)@/.exec(words)?.[1]
      if (name && grants.allows(`secret:${name}@${addressOf(url)}`)) this.#learn(name)
    }
  }

  /** A server may copy the query that it was sent into a redirect. */
  checkRedirect(from: URL, to: URL): void {
    for (const name of this.#known.keys()) {
      if (to.origin === from.origin || !this.isIn(to.href, [name])) continue
      // A host's name would go on to a resolver, and into the words of a denial.
      if (this.isIn(to.host))
        throw denial(this.#call, `secret:${name}`, `follow a redirect to a host named after ${name}.`)
      this.#release(name, to)
    }
  }

  /** Whatever the letter case, since the names of hosts and headers lose theirs. */
  isIn(text: string, names = [...this.#known.keys()]): boolean {
    const forms = names.flatMap((name) => this.#known.get(name) ?? [])
    return forms.some((form) => text.toLowerCase().includes(form.toLowerCase()))
  }

  redactor(): Redactor | undefined {
    return this.#known.size ? new Redactor([...new Set([...this.#known.values()].flat())]) : undefined
  }

  #release(name: string, url: URL): string {
    const { from } = this.#call
    const need = `secret:${name}@${addressOf(url)}`
    from.require(need, this.#call)
    const isClear = url.protocol === 'http:' && WEB_PORTS.includes(portOf(url))
    if (isClear && !from.trusted && !from.grants.granted.includes(need)) {
      throw denial(this.#call, need, `send the secret ${name} unencrypted.\nUse https://, or grant ${need}.`)
    }
    const value = this.#learn(name)
    if (value) return value
    throw new Fault('not-found', `The secret ${name} has no value. Set the variable ${name}, or pass it under secrets.`)
  }

  #learn(name: string): string | undefined {
    const value = lookUp(name, this.#call.secrets, this.#call.from.options.secrets, this.#variables)
    if (value && !this.#known.has(name)) this.#known.set(name, formsOf(value))
    return value
  }
}
