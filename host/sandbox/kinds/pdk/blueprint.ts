import { declaredBytes } from '../../../meter/custom-sections.ts'
import { PAGE_BYTES } from '../../../meter/format.ts'
import { describe, type FunctionType } from '../../../meter/index.ts'
import { Outline } from '../../../meter/outline.ts'
import { Fault } from '../../../wire/fault.ts'
import { printable } from '../../../wire/printable.ts'
import { clip } from '../../../wire/problem.ts'
import { PREVIEW1_TYPES } from '../../wasi/preview1/signatures.ts'
import { ENV, ENV_TYPES, type ExtismBlueprint, INITIALIZERS, spell, WASI } from './abi.ts'
import { WORDS_PAGES } from './words.ts'

const PROVIDED = new Map([
  [ENV, { owner: 'Extism', types: ENV_TYPES }],
  [WASI, { owner: 'WASI', types: PREVIEW1_TYPES }],
])

/** What linking needs to know of a core module, if it is an Extism plugin. */
export function extismBlueprint(bytes: Uint8Array): ExtismBlueprint {
  const { imports, exports } = describe(bytes)
  if (!imports.some(({ module }) => module === ENV)) {
    throw new Fault(
      'invalid-plugin',
      `It is a core module, and a plugin is a component or, for Extism, a module that imports ${ENV}. ` +
        'Build it with mortise build.',
    )
  }
  const functions = exports.flatMap((item) => (item.kind === 'function' ? { name: item.name, type: item.type } : []))
  const isCallable = ({ params, results }: FunctionType): boolean => !params.length && /^(i32)?$/.test(results.join())
  const candidates = functions.filter(({ name }) => !INITIALIZERS.includes(name))
  return {
    kind: 'extism',
    imports: imports.map((item) => {
      const { module, name } = item
      const refuse = (problem: string): never => {
        throw new Fault('invalid-plugin', `It imports ${printable(clip(`${module}#${name}`, 200))}, ${problem}.`)
      }
      if (item.kind !== 'function') return refuse(`a ${item.kind}. An Extism plugin may import only functions`)
      const { owner, types } = PROVIDED.get(module) ?? {}
      if (types && !Object.hasOwn(types, name)) refuse(`which ${owner} does not have`)
      if (types && spell(item.type) !== types[name]) refuse(`with another type than ${owner}'s`)
      return { module, name, type: item.type }
    }),
    exports: candidates.filter(({ type }) => isCallable(type)).map(({ name }) => name),
    others: candidates.filter(({ type }) => !isCallable(type)).map(({ name }) => name),
    usesWasi: imports.some(({ module }) => module === WASI),
    initialBytes: declaredBytes(new Outline(bytes)) + WORDS_PAGES * PAGE_BYTES,
  }
}
