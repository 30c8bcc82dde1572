import { type Awaitable, after } from '../../../wire/awaitable.ts'
import { trap } from '../../component/memory.ts'
import type { Machine } from '../../machine.ts'
import type { Blocks } from './blocks.ts'

/** More than `http.fetch` takes for a URL and its headers. */
const MAX_REQUEST_BYTES = 2 ** 18

interface Response {
  status: number
  headers: Record<string, string>
  body: Uint8Array
}

/** Extism's HTTP, on `http.fetch`. A PDK has no way to hear that a request failed, so that ends the call. */
export class Http {
  status = 0
  /** Of the last response, as JSON. */
  headers: string | undefined
  readonly #machine: Machine
  readonly #blocks: Blocks

  constructor(machine: Machine, blocks: Blocks) {
    this.#machine = machine
    this.#blocks = blocks
  }

  reset(): void {
    this.status = 0
    this.headers = undefined
  }

  /** Gives the address of the response's body. */
  request(requestAt: number, bodyAt: number): Awaitable<number> {
    const { url, method, headers, header } = this.#parse(requestAt)
    const hasBody = bodyAt !== 0 && !/^(get|head)$/i.test(typeof method === 'string' ? method : 'get')
    const request = { url, method, headers: headers ?? header, body: hasBody ? this.#blocks.read(bodyAt) : undefined }
    return after(this.#machine.call('http.fetch', request, true) as Awaitable<Response>, (response) => {
      this.status = response.status
      if (!this.#machine.settings.extism?.hidesHeaders) this.headers = JSON.stringify(response.headers)
      return this.#blocks.store(response.body)
    })
  }

  #parse(address: number): Record<string, unknown> {
    if ((this.#blocks.lengthOf(address) ?? 0) > MAX_REQUEST_BYTES) {
      throw trap(`an HTTP request of over ${MAX_REQUEST_BYTES} bytes without its body`)
    }
    const text = this.#blocks.takeText(address)
    try {
      return Object(JSON.parse(text))
    } catch {
      throw trap('an HTTP request that is not JSON')
    }
  }
}
