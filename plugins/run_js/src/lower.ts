// The engine runs no job of its own promises inside a call, so a native `await` would never go on. The build turns a
// plugin's `async` into generators, and this does the same for the model's code.
import { type AnyNode, parse } from 'acorn'
import { fullAncestor } from 'acorn-walk'

/** The global through which lowered code runs a generator as an async function. */
export const DRIVE = '__drive'

interface Edit {
  start: number
  end: number
  text: string
}

function lacking({ type, ...node }: AnyNode): string | undefined {
  if (type === 'ImportExpression' || type === 'ImportDeclaration') return 'modules. Write all the code in the script'
  if (type === 'ForOfStatement' && 'await' in node && node.await) return 'for await. Use for, with await in its body'
  if ('generator' in node && node.generator && node.async) return 'async generators. Return an array'
  return undefined
}

/** The same script without `async` and `await`. With `await` or `return` at its top level, it gives a promise. */
export function lower(code: string): string {
  if (!/\b(async|await|import|return)\b/.test(code)) return code
  const program = parse(code, {
    ecmaVersion: 'latest',
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    allowImportExportEverywhere: true,
    preserveParens: true,
  })
  let edits: Edit[] = []
  let isBody = false
  /** A stretch of the code, with the edits that were made inside it. */
  const take = (from: number, to: number): string => {
    const isInside = ({ start, end }: Edit): boolean => start >= from && end <= to
    let [taken, at] = ['', from]
    for (const { start, end, text } of edits.filter(isInside).sort((a, b) => a.start - b.start)) {
      taken += code.slice(at, start) + text
      at = end
    }
    edits = edits.filter((edit) => !isInside(edit))
    return taken + code.slice(at, to)
  }
  const replace = (start: number, end: number, rewrite: (text: string) => string): void => {
    const text = rewrite(take(start, end))
    edits.push({ start, end, text })
  }

  // Children come before their parents.
  fullAncestor(program, (node, _, ancestors) => {
    const lack = lacking(node)
    if (lack) throw new SyntaxError(`run_js has no ${lack}.`)
    if (node.type === 'AwaitExpression' || node.type === 'ReturnStatement') {
      isBody ||= !ancestors.some(({ type }) => type.includes('Function'))
    }
    if (node.type === 'AwaitExpression') {
      // It starts with a name, since a bracket would continue the line before.
      replace(node.start, node.end, (text) => `${DRIVE}.pass(yield (${text.slice('await'.length)}))`)
    } else if ((node.type === 'MethodDefinition' || (node.type === 'Property' && node.method)) && isAsync(node.value)) {
      replace(node.start, node.key.start, (text) => text.replace(/\basync\b/, ''))
    } else if ('params' in node && node.async) {
      const self = node.type === 'ArrowFunctionExpression' ? 'this' : 'this, arguments'
      const blockOf = (text: string): string => (node.expression ? `{ return ${text} }` : text)
      replace(node.body.start, node.body.end, (text) => `{ return ${DRIVE}(function* () ${blockOf(text)}, ${self}) }`)
      replace(node.start, node.body.start, (text) => text.replace(/^async\b/, ''))
    }
  })
  if (!isBody) return take(0, code.length)
  const last = program.body.at(-1)
  if (last?.type === 'ExpressionStatement') replace(last.start, last.end, (text) => `;return ${text}`)
  return `${DRIVE}(function* () { ${take(0, code.length)}\n})`
}

const isAsync = (node: AnyNode): boolean => 'async' in node && node.async
