import { isPlain } from '../../wire/problem.ts'
import type { Step } from './scenario.ts'

/** The list without one run of its items: the longest runs first. */
function* shorter<T>(items: T[]): Generator<T[]> {
  for (let run = items.length; run > 0; run >>= 1) {
    for (let at = 0; at < items.length; at += run) yield items.toSpliced(at, run)
  }
}

function* simplerList<T>(items: T[], simplify: (item: T) => Iterable<T>): Generator<T[]> {
  yield* shorter(items)
  for (const [index, item] of items.entries()) for (const other of simplify(item)) yield items.with(index, other)
}

function* simplerEntry([key, value]: [string, unknown]): Generator<[string, unknown]> {
  for (const other of simpler(value)) yield [key, other]
}

/** Values that are each a step simpler than this one, the boldest first. */
function* simpler(value: unknown): Generator<unknown> {
  if (value !== null) yield null
  if (typeof value === 'string') for (const rest of shorter([...value])) yield rest.join('')
  else if (value instanceof Uint8Array) for (const rest of shorter([...value])) yield Uint8Array.from(rest)
  else if (Array.isArray(value)) yield* simplerList(value, simpler)
  else if (typeof value === 'number' && value !== 0) {
    if (!Number.isSafeInteger(value)) yield* [0, Math.trunc(value) % 2 ** 53 || 0]
    else for (let less = value; less !== 0; less = Math.trunc(less / 2)) yield value - less
  } else if (typeof value === 'object' && value !== null && isPlain(value)) {
    for (const entries of simplerList(Object.entries(value), simplerEntry)) yield Object.fromEntries(entries)
  }
}

function* simplerStep(step: Step): Generator<Step> {
  if (step.trouble !== undefined) yield { ...step, trouble: undefined }
  if (step.repeats) yield { ...step, repeats: false }
  for (const input of simpler(step.input)) yield { ...step, input }
}

/** The simplest steps that still fail, as far as this many tries get. Those that are not `valid` cost no try. */
export async function shrink(
  steps: Step[],
  tries: number,
  valid: (step: Step) => boolean,
  fails: (steps: Step[]) => Promise<boolean>,
): Promise<Step[]> {
  let left = tries
  for (const candidate of simplerList(steps, simplerStep)) {
    if (candidate.length === 0 || !candidate.every(valid)) continue
    if (left-- <= 0) break
    if (await fails(candidate)) return shrink(candidate, left, valid, fails)
  }
  return steps
}
