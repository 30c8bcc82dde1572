import type { Readable, Writable } from 'node:stream'
import { Fault } from '../../wire/fault.ts'
import { formatSize } from '../../wire/units.ts'
import { MAX_BODY } from '../api/intake.ts'
import { type JSONRPCMessage, ProtocolErrorCode, type Transport } from './sdk.ts'

/**
 * Messages as lines of JSON. The SDK's own transport ends the server at a line that is too long, and checks each
 * message against schemas that the server then checks it against again.
 */
export class LineTransport implements Transport {
  onmessage?: Transport['onmessage']
  onerror?: Transport['onerror']
  onclose?: Transport['onclose']
  readonly #input: Readable
  readonly #output: Writable
  /** The line so far, or undefined while the rest of one that is too long is being skipped. */
  #line: string | undefined = ''
  #closed = false

  constructor(input: Readable, output: Writable) {
    this.#input = input
    this.#output = output
  }

  async start(): Promise<void> {
    const close = (): unknown => this.close()
    this.#output.on('error', close)
    this.#input.on('error', close).on('end', close)
    this.#input.setEncoding('utf8').on('data', (text: string) => this.#read(text))
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.#closed) this.#output.write(`${JSON.stringify(message)}\n`)
  }

  async close(): Promise<void> {
    if (this.#closed) return
    this.#closed = true
    this.#input.pause()
    this.onclose?.()
  }

  #read(text: string): void {
    let start = 0
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.#append(text.slice(start, end))
      if (this.#line?.trim()) this.#deliver(this.#line)
      this.#line = ''
      start = end + 1
    }
    this.#append(text.slice(start))
  }

  #append(text: string): void {
    if (this.#line === undefined) return
    this.#line += text
    if (this.#line.length <= MAX_BODY) return
    this.#line = undefined
    this.#refuse(ProtocolErrorCode.InvalidRequest, `A message may take ${formatSize(MAX_BODY)}. Send less at a time.`)
  }

  #deliver(line: string): void {
    try {
      this.onmessage?.(JSON.parse(line))
    } catch (error) {
      this.#refuse(ProtocolErrorCode.ParseError, `A line is not JSON: ${Fault.from(error).message}`)
    }
  }

  #refuse(code: number, message: string): void {
    this.onerror?.(new Error(message))
    void this.send({ jsonrpc: '2.0', error: { code, message } })
  }
}
