import * as v from 'valibot'
import {
  type Alias,
  Composer,
  type CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
} from 'yaml'
import { Fault, type FaultCode } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'
import { formatSize } from '../wire/units.ts'

/** Deeper than any schema that people write, and far from the end of the stack. */
const MAX_DEPTH = 64
const TOO_DEEP = `This is nested more than ${MAX_DEPTH} levels deep.`
/** A reader fixes the first few mistakes and runs again. */
const MAX_REPORTED = 10

/** The keys and indexes that lead to a value. */
export type Path = readonly (string | number)[]

export interface Document<T> {
  value: T
  /** `file:line` of the value at a path or, if there is none, of the nearest value around it. */
  locate(path: Path): string
}

export interface Format<T> {
  /** Made with `fields.ts`. */
  schema: v.GenericSchema<unknown, T>
  /** The code of the fault for a mistake. */
  code: FaultCode
  /** The most characters that a file may have. Aliases may at most double that. */
  maxSize: number
}

type Refuse = (node: unknown, problem: string) => never

/** The plain value of a tree. The library's own conversion and its check of keys take quadratic time. */
function plainValue(root: unknown, maxSize: number, refuse: Refuse): unknown {
  const anchors = new Map<string, Node>()
  const targets = new Map<Alias, Node>()
  let room = 2 * maxSize

  const convert = (node: unknown, depth: number): unknown => {
    if (!isNode(node)) return null
    if (depth > MAX_DEPTH) refuse(node, TOO_DEEP)
    room -= isScalar(node) ? 1 + String(node.value).length : 1
    if (room < 0) refuse(node, 'Aliases repeat this so often that the file is too large. Use fewer of them.')
    if (isAlias(node)) {
      const target = targets.get(node) ?? anchors.get(node.source)
      if (!target) refuse(node, `*${node.source} is read as an alias, and has no anchor. If it is text, quote it.`)
      targets.set(node, target)
      return convert(target, depth + 1)
    }
    if (node.anchor) anchors.set(node.anchor, node)
    if (isSeq(node)) return node.items.map((item) => convert(item, depth + 1))
    if (isScalar(node)) {
      const finite = typeof node.value !== 'number' || Number.isFinite(node.value)
      return finite ? node.value : refuse(node, `${node.source} is not a finite number. If it is text, quote it.`)
    }
    const fields = new Map<string, unknown>()
    for (const { key, value } of node.items) {
      if (!isScalar(key)) refuse(key ?? node, 'A key must be plain text.')
      const name = String(convert(key, depth))
      if (fields.has(name)) refuse(key, `${name} is given twice. Remove one.`)
      fields.set(name, convert(value, depth + 1))
    }
    return Object.fromEntries(fields)
  }
  return convert(root, 0)
}

/** The key or item that a path ends at, or the last one on its way. */
function nodeAt(root: unknown, path: Path): unknown {
  let [found, node] = [root, root]
  for (const step of path) {
    const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
    node = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined
    found = pair ? pair.key : (node ?? found)
  }
  return found
}

function spell(path: Path): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at ? `.${step}` : step)).join('')
}

const PARSER_ADVICE: Record<string, string> = {
  BAD_ALIAS: 'A * on its own is read as an alias. Write "*".',
}

/** The library recurses over nesting, and takes quadratic time over it, so depth is refused as the text is read. */
function* tokensOf(source: string, lineCounter: LineCounter, refuse: Refuse): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine)
  lineCounter.addNewLine(0)
  for (const lexeme of new Lexer().lex(source)) {
    yield* parser.next(lexeme)
    // Its stack holds more than collections. The exact limit is checked on the tree.
    if (parser.stack.length > 2 * MAX_DEPTH) refuse(parser.offset, TOO_DEEP)
  }
  yield* parser.end()
}

/** What text that was copied from elsewhere brings along. The parser's own words for these do not name the cause. */
const PASTED: [RegExp, string][] = [
  [/(?:^|[:-])\u00a0/m, 'There is a no-break space here, as from a web page. Type a plain space.'],
  [/^```/m, 'This is a Markdown fence. Remove the ``` lines.'],
  [/^[ \t]*\/[/*]/m, 'This looks like a comment of JavaScript. Remove it, or start it with #.'],
]

/**
 * Reads YAML, or JSON, which is a part of it, and checks it against a format.
 * Each line of the fault's message is `file:line: what is wrong`.
 */
export function readDocument<T>(text: string, file: string, { schema, code, maxSize }: Format<T>): Document<T> {
  const lineCounter = new LineCounter()
  const lineOf = (place: unknown): number => {
    const offset = isNode(place) ? place.range?.[0] : place
    return typeof offset === 'number' ? lineCounter.linePos(offset).line : 1
  }
  const fault = (problems: { line: number; problem: string }[]): Fault => {
    problems.sort((a, b) => a.line - b.line)
    const lines = problems.map(({ line, problem }) => printable(`${file}:${line}: ${problem.slice(0, 500)}`))
    return new Fault(code, lines.join('\n'), { details: { file, line: problems[0].line } })
  }
  const refuse: Refuse = (place, problem) => {
    throw fault([{ line: lineOf(place), problem }])
  }

  if (text.length > maxSize) refuse(null, `The file is larger than ${formatSize(maxSize)}.`)
  if (text.includes('\0')) refuse(null, 'The file is not UTF-8 text. Save it as UTF-8.')
  const source = text.replace(/^\uFEFF/, '').replace(/\r(?!\n)/g, '\n')
  const composer = new Composer({ schema: 'core', resolveKnownTags: false, uniqueKeys: false })
  const [{ contents, errors, warnings }, second] = composer.compose(
    tokensOf(source, lineCounter, refuse),
    true,
    source.length,
  )
  const [error] = [...errors, ...warnings]
  if (error) {
    const pasted = PASTED.find(([mark]) => mark.test(source))
    if (pasted) refuse(source.search(pasted[0]), pasted[1])
    refuse(error.pos[0], PARSER_ADVICE[error.code] ?? `${error.message}.`)
  }
  if (second) refuse(second.range[0], 'A second document starts here. Remove the --- line.')

  const result = v.safeParse(schema, plainValue(contents, maxSize, refuse) ?? {})
  if (result.success) return { value: result.output, locate: (path) => `${file}:${lineOf(nodeAt(contents, path))}` }
  throw fault(
    result.issues.slice(0, MAX_REPORTED).map((issue) => {
      const path = (issue.path ?? []).map(({ key }) => key as string | number)
      const problem = path.length ? `${spell(path)}: ${issue.message}` : issue.message
      return { line: lineOf(nodeAt(contents, path)), problem }
    }),
  )
}
