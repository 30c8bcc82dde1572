import type { Awaitable } from '../awaitable.ts'

/** A regular expression whose time is linear in the text, and known beforehand. */
export interface Pattern {
  test(text: string): boolean
  /** The steps that one character can take, at worst. */
  cost: number
}

type Engine = typeof import('re2js').RE2JS

/** One character or class of characters, and its quantifier: a fixed count, or a variable one. */
const TERM =
  /(?:\[(?:[^\]\\]|\\.)*\]|\\[pP]\{[\w=]+\}|\\[dDsSwWnrt\W]|[^\\()[\]{}|*+?^$])(?:\{(\d{1,3})\}|([*+?]|\{\d{1,4},\d{0,4}\}))?/gy

/**
 * The engine's own RegExp, if it cannot backtrack more than once over the text: the pattern has no group, and only one
 * thing in it varies, either where it starts or the length of one term. Most are like that, and so skip re2js.
 */
function plainPattern(source: string): Pattern | undefined {
  const start = source.startsWith('^') ? 1 : 0
  const terms = [...source.slice(start).matchAll(TERM)]
  const rest = source.slice(terms.reduce((length, [term]) => length + term.length, start))
  const variable = terms.filter((term) => term[2]).length
  if ((rest !== '' && rest !== '$') || variable > start) return undefined
  const tail = variable < start ? [] : terms.slice(terms.findIndex((term) => term[2]) + 1)
  const retried = tail.reduce((sum, term) => sum + Number(term[1] ?? 1), 0)
  try {
    const expression = new RegExp(source, 'u')
    return { test: (text): boolean => expression.test(text), cost: 0.5 + retried / 4 }
  } catch {
    return undefined
  }
}

/** Throws for what cannot be matched in linear time: lookaround and backreferences. */
export function compilePattern(source: string, engine: Engine): Pattern {
  const plain = plainPattern(source)
  if (plain) return plain
  const program = engine.compile(engine.translateRegExp(source))
  return { test: (text): boolean => program.test(text), cost: program.programSize() }
}

export function compilePatterns(sources: string[]): Awaitable<Pattern[]> {
  const plain = sources.map(plainPattern)
  if (plain.every((pattern) => pattern !== undefined)) return plain
  return import('re2js').then(({ RE2JS }) => sources.map((source) => compilePattern(source, RE2JS)))
}
