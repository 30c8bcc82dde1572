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
  /(?:\[(?:[^\]\\]|\\[^pP])*\]|\\[dDsSwWnrt\W]|[^\\()[\]{}|*+?^$])(?:\{(\d{1,3})\}|([*+?]|\{\d{1,4},\d{0,4}\}))?/gy

/**
 * The engine's own RegExp, if it cannot backtrack more than once over the text: the pattern is anchored at the start,
 * has no group, and at most one term of variable length. Most patterns in schemas are like that, and skip re2js.
 */
function plainPattern(source: string): Pattern | undefined {
  if (!source.startsWith('^')) return undefined
  const terms = [...source.slice(1).matchAll(TERM)]
  const rest = source.slice(terms.reduce((length, [term]) => length + term.length, 1))
  const variable = terms.findIndex((term) => term[2])
  if ((rest !== '' && rest !== '$') || variable !== terms.findLastIndex((term) => term[2])) return undefined
  const retried = variable < 0 ? 0 : terms.slice(variable + 1).reduce((sum, term) => sum + Number(term[1] ?? 1), 0)
  try {
    const expression = new RegExp(source, 'u')
    return { test: (text) => expression.test(text), cost: 0.5 + retried / 4 }
  } catch {
    return undefined
  }
}

/** Throws for what cannot be matched in linear time: lookaround and backreferences. */
export function compilePattern(source: string, engine: Engine): Pattern {
  const plain = plainPattern(source)
  if (plain) return plain
  const program = engine.compile(engine.translateRegExp(source))
  return { test: (text) => program.test(text), cost: program.programSize() }
}

export function compilePatterns(sources: string[]): Awaitable<Pattern[]> {
  const plain = sources.map(plainPattern)
  if (plain.every((pattern) => pattern !== undefined)) return plain
  return import('re2js').then(({ RE2JS }) => sources.map((source) => compilePattern(source, RE2JS)))
}
