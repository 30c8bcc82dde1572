import { Assembler, type Body } from './assembler.ts'
import { Decoder, readLocals } from './decoder.ts'
import { refuse } from './error.ts'
import { Flow } from './flow.ts'
import { TYPE_CODES } from './format.ts'
import type { Numbering } from './numbering.ts'
import type { Outline } from './outline.ts'
import type { Reader } from './reader.ts'
import { MAX_UNCHECKED_AFTER_CALL, priceOfValues } from './rules.ts'
import { payInFull, settle } from './settle.ts'
import { Splicer } from './splicer.ts'
import type { Stretch, Tab } from './stretch.ts'
import type { Survey } from './survey.ts'

// Every JavaScript engine has these two limits on a function.
const MAX_LOCALS = 50_000
const MAX_FUNCTION_BYTES = 7_654_321

/** The metered bodies of the functions that a module defines. */
export function meterFunctions(outline: Outline, survey: Survey, numbering: Numbering): Body[] {
  const bodies = new Array<Body>(survey.order.length)
  const tabs = new Map<number, Tab>()
  const out = new Assembler(numbering)
  for (const func of survey.order) {
    const type = outline.signature(func)
    const code = survey.body(func)
    const locals = type.params.length + readLocals(code)
    const flow = new Flow(outline, tabs, code, type)
    const { stretches } = flow
    const [entry] = stretches
    entry.price += priceOfValues(locals)
    settle(stretches)
    if (survey.entrances.has(func) || entry.unchecked > MAX_UNCHECKED_AFTER_CALL) {
      entry.checks = true
      payInFull(entry)
    } else tabs.set(func, { owed: entry.owed, unchecked: entry.unchecked, spends: stretches.some(changesCounter) })

    const source = survey.body(func)
    if (locals < MAX_LOCALS && paysRepeatedly(stretches)) declareMirror(out, source, locals)
    new Splicer(new Decoder(source), out).write(flow)
    if (out.length > MAX_FUNCTION_BYTES) refuse(`a function that grows past ${MAX_FUNCTION_BYTES} bytes when metered`)
    bodies[func - outline.imported.function] = out.finish()
  }
  return bodies
}

function changesCounter({ pays, checks, spends }: Stretch): boolean {
  return pays > 0 || checks || spends
}

function paysRepeatedly(stretches: Stretch[]): boolean {
  return stretches.some(({ startsLoop }) => startsLoop) || stretches.filter(({ pays }) => pays > 0).length > 1
}

/** Copies the declarations of locals from `source`, with one more. */
function declareMirror(out: Assembler, source: Reader, index: number): void {
  const start = source.position
  out.u32(source.u32() + 1)
  const groups = source.position
  source.position = start
  readLocals(source)
  out.bytes(source.bytes, groups, source.position).u32(1).byte(TYPE_CODES.i32)
  out.mirror = index
}
