import type { Call } from '../../kernel/calls/call.ts'
import type { Event } from '../../kernel/events/envelope.ts'
import type { Answer, Entry, Exit, GuestState, Request, Result } from '../../sandbox/boundary.ts'
import type { Encoded } from '../../wire/codec.ts'
import type { Fault } from '../../wire/fault.ts'
import type { ContextLine, InstanceLine, Line, PluginFacts } from '../entries.ts'
import type { Batch } from '../log-batch.ts'
import type { LogWriter } from '../log-writer.ts'
import { DETAILS, INPUT, META, PAYLOAD, respell, VALUE } from '../spelling.ts'
import { stateFields } from '../state.ts'

/** A call as it ended. Its input and value are there unless another line has them. */
export interface Ending {
  at: number
  ms: number
  input: Encoded | undefined
  value: Encoded | undefined
  fault: Fault | undefined
}

const quote = JSON.stringify

const KINDS = {
  call: ',"kind":"call","name":',
  event: ',"kind":"event","name":',
  lifecycle: ',"kind":"lifecycle","name":',
}

/** One file of a recording. The lines that come with every call are spelled by hand, which is several times quicker. */
export class Segment {
  readonly log: LogWriter<Line>
  /** The entries into guests that began here and have not ended. They end here too, even after a later part began. */
  open = 0
  readonly #described = new WeakSet<PluginFacts>()
  /** What it takes to begin a part. If that counted, large plugins would fill each part before their first call. */
  #overhead = 0

  constructor(log: LogWriter<Line>) {
    this.log = log
  }

  get size(): number {
    return this.log.size - this.#overhead
  }

  plugin(facts: PluginFacts, binary?: Uint8Array): void {
    if (this.#described.has(facts)) return
    this.#described.add(facts)
    this.#uncounted(() => {
      if (binary) this.log.store(binary, 'wasm')
      this.log.append({ type: 'plugin', ...facts })
    })
  }

  instance(line: InstanceLine, state: GuestState | undefined): void {
    this.#uncounted(() => this.log.append({ ...line, ...(state && stateFields(state)) }))
  }

  /** `who` is the fields that name the instance, in ASCII. */
  enter(call: Call, entry: Entry, who: string, limits: PluginFacts['limits']): void {
    const { kind, name, input, meta, fuel, memory } = entry
    const line = this.#work(',"type":"enter","id":', call, Date.now())
    line.ascii(who)
    line.ascii(KINDS[kind])
    line.string(name)
    if (fuel !== limits?.fuel || memory !== limits.memory) this.log.field('limits', { fuel, memory })
    INPUT.write(this.log, line, input)
    META.write(this.log, line, meta)
    this.log.endLine()
  }

  ask(id: number, { op, name, input, ticket }: Request, answer: Answer): void {
    const line = this.#begin(',"type":"ask","id":', id)
    line.ascii(',"op":"')
    line.ascii(op)
    line.ascii('","name":')
    line.string(name)
    if (input !== '') INPUT.write(this.log, line, input)
    this.#result(line, answer)
    this.log.field('ticket', op === 'cancel' ? ticket : answer.ticket)
    if (answer.fuel > 0) this.log.field('fuel', answer.fuel)
    if (answer.stop) line.ascii(',"stop":true')
    this.log.endLine()
  }

  exit(id: number, { end, fault, fuel, memory }: Exit, result: Result | undefined, ms: number): void {
    const line = this.#begin(',"type":"exit","id":', id)
    line.ascii(',"end":"')
    line.ascii(end)
    line.ascii('","memory":')
    line.integer(memory)
    usage(line, fuel, ms)
    if (result) this.#result(line, result)
    this.log.field('crash', fault)
    this.log.endLine()
  }

  call(call: Call, { at, ms, input, value, fault }: Ending): void {
    const line = this.#work(',"type":"call","id":', call, at)
    line.ascii(',"capability":')
    line.string(String(call.capability))
    line.ascii(',"caller":')
    line.string(call.caller)
    line.ascii(fault ? ',"ok":false' : ',"ok":true')
    usage(line, call.fuel, ms)
    INPUT.write(this.log, line, input)
    VALUE.write(this.log, line, value)
    if (fault) {
      const { code, message, transient, details } = fault
      this.log.field('fault', { code, message, transient, details: respell(details) && details })
    }
    this.log.endLine()
  }

  event({ id, topic, source, traceId, parentId, payload }: Event): void {
    const line = this.log.beginLine()
    const fields = { type: 'event', event: id, topic, source, trace: String(traceId), cause: parentId, at: Date.now() }
    line.text(`,${quote(fields).slice(1, -1)}`)
    PAYLOAD.write(this.log, line, respell(payload))
    this.log.endLine()
  }

  context(facts: Omit<ContextLine, 'type'>, value: unknown): void {
    const line = this.log.beginLine()
    line.text(`,"type":"context",${quote(facts).slice(1, -1)}`)
    VALUE.write(this.log, line, respell(value))
    this.log.endLine()
  }

  #begin(opening: string, id: number): Batch {
    const line = this.log.beginLine()
    line.ascii(opening)
    line.integer(id)
    return line
  }

  #work(opening: string, call: Call, at: number): Batch {
    const line = this.#begin(opening, call.recordedAs)
    let { parent } = call
    while (parent && !parent.recordedAs) parent = parent.parent
    if (parent) {
      line.ascii(',"parent":')
      line.integer(parent.recordedAs)
    }
    line.ascii(',"at":')
    line.integer(at)
    line.ascii(',"trace":')
    line.string(String(call.traceId))
    return line
  }

  #result(line: Batch, { value, fault }: Result): void {
    VALUE.write(this.log, line, value)
    if (!fault) return
    const { details, ...rest } = fault
    this.log.field('fault', rest)
    DETAILS.write(this.log, line, details)
  }

  #uncounted(write: () => void): void {
    const { size } = this.log
    write()
    this.#overhead += this.log.size - size
  }
}

/** The time is to the microsecond. */
function usage(line: Batch, fuel: number, ms: number): void {
  line.ascii(',"fuel":')
  line.integer(fuel)
  line.ascii(',"ms":')
  line.integer(Math.floor(ms))
  line.ascii('.')
  line.digits((ms - Math.floor(ms)) * 1000, 3)
}
