import { Fault } from 'mortise/sdk'

const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]\w*|\*\*|\S/g
/** Each level of brackets takes a few frames of the stack. */
const MAX_DEPTH = 64

/** An operator takes as its right side all that binds at least as tightly as `right`. */
const OPERATORS = new Map<string, { binds: number; right: number; apply(a: number, b: number): number }>([
  ['+', { binds: 1, right: 2, apply: (a, b) => a + b }],
  ['-', { binds: 1, right: 2, apply: (a, b) => a - b }],
  ['*', { binds: 2, right: 3, apply: (a, b) => a * b }],
  ['/', { binds: 2, right: 3, apply: (a, b) => a / b }],
  ['%', { binds: 2, right: 3, apply: (a, b) => a % b }],
  ['^', { binds: 3, right: 3, apply: (a, b) => a ** b }],
  ['**', { binds: 3, right: 3, apply: (a, b) => a ** b }],
])

const { abs, sqrt, exp, log: ln, log10, log2, sin, cos, tan, asin, acos, atan, floor, ceil, round, min, max } = Math
const FUNCTIONS = new Map<string, (...values: number[]) => number>(
  Object.entries({ abs, sqrt, exp, ln, log10, log2, sin, cos, tan, asin, acos, atan, floor, ceil, round, min, max }),
)

export function evaluate(expression: string): number {
  const tokens = [...expression.toLowerCase().matchAll(TOKEN)]
  let at = 0

  function expected(what: string): never {
    const found = tokens[at] ? `"${tokens[at][0]}" at column ${tokens[at].index + 1}` : 'the end'
    throw new Fault('bad-expression', `Expected ${what}, but found ${found}.`)
  }

  function take(token: string): boolean {
    if (tokens[at]?.[0] !== token) return false
    at++
    return true
  }

  function chain(tightness: number, depth: number): number {
    if (depth > MAX_DEPTH) expected(`at most ${MAX_DEPTH} levels of nesting`)
    let value = operand(depth + 1)
    for (;;) {
      const operator = OPERATORS.get(tokens[at]?.[0])
      if (!operator || operator.binds < tightness) return value
      at++
      value = operator.apply(value, chain(operator.right, depth + 1))
    }
  }

  function bracketed(several: boolean, depth: number): number[] {
    if (!take('(')) expected('"("')
    const values = [chain(1, depth)]
    while (several && take(',')) values.push(chain(1, depth))
    return take(')') ? values : expected('")"')
  }

  function operand(depth: number): number {
    if (take('-')) return 0 - chain(3, depth)
    if (take('+')) return chain(3, depth)
    if (take('pi')) return Math.PI
    if (take('e')) return Math.E
    const token = tokens[at]?.[0] ?? ''
    if (token === '(') return bracketed(false, depth)[0]
    const apply = FUNCTIONS.get(token)
    if (!apply && !/^\.?\d/.test(token)) expected('a number, a function or "("')
    at++
    return apply ? apply(...bracketed(apply === min || apply === max, depth)) : Number(token)
  }

  const value = chain(1, 0)
  return at < tokens.length ? expected('an operator') : value
}
