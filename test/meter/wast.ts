// Reads the specification's test scripts. Modules stay as text, for a real parser.

export interface Form {
  /** Its source, with the parentheses. */
  text: string
  /** The atoms and strings directly inside it. */
  words: string[]
  forms: Form[]
  line: number
}

const TOKEN = /;;[^\n]*|\(;[\s\S]*?;\)|\$?"(?:[^"\\]|\\.)*"|[()\n]|[^\s()";]+/g

export function readScript(source: string): Form[] {
  const top: Form = { text: source, words: [], forms: [], line: 1 }
  const open = [{ form: top, start: 0 }]
  let line = 1
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    const { form, start } = open[open.length - 1]
    if (token === '(') {
      const inner: Form = { text: '', words: [], forms: [], line }
      form.forms.push(inner)
      open.push({ form: inner, start: index })
    } else if (token === ')') {
      form.text = source.slice(start, index + 1)
      open.pop()
    } else if (/^(\n|;;|\(;)/.test(token)) line += token.split('\n').length - 1
    else form.words.push(token)
  }
  // A script may be just the fields of one module.
  return top.forms[0]?.words[0] === 'func' ? readScript(`(module ${source})`) : top.forms
}

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' }

/** The bytes of a string, given with its quotes. */
export function unquote(word: string): Buffer {
  const pieces = [...word.slice(1, -1).matchAll(/\\([0-9a-f]{2})|\\u\{(\w+)\}|\\(.)|[^\\]+/gi)]
  return Buffer.concat(
    pieces.map(([plain, byte, point, escaped]) => {
      if (byte) return Buffer.from(byte, 'hex')
      if (point) return Buffer.from(String.fromCodePoint(Number.parseInt(point, 16)))
      return Buffer.from(escaped ? (ESCAPES[escaped] ?? escaped) : plain)
    }),
  )
}
