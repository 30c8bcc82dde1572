// Runs one of the specification's scripts twice over, on the original modules and on metered ones.
import { isDeepStrictEqual } from 'node:util'
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { Budget, describe, type External, MeterError, meter, type ValueType } from 'mortise/meter'
import { type Form, readScript, unquote } from './wast.ts'

export interface Tally {
  /** Valid modules that were metered, and those refused, by the feature that the refusal named. */
  metered: number
  refused: Record<string, number>
  /** Invalid or malformed binaries that the meter threw out. */
  rejected: number
  /** Actions and instantiations that came out alike, and those that needed a refused module. */
  alike: number
  skipped: number
  differences: string[]
}

type Pair<T> = [original: T, metered: T]
type Outcome = { value: unknown } | { error: string }

interface Compiled {
  modules: Pair<WebAssembly.Module>
  exports: External[]
}

interface Subject {
  instances: Pair<WebAssembly.Exports>
  exports: External[]
}

const SPECTEST = `(module
  (func (export "print")) (func (export "print_i32") (param i32)) (func (export "print_i64") (param i64))
  (func (export "print_f32") (param f32)) (func (export "print_f64") (param f64))
  (func (export "print_i32_f32") (param i32 f32)) (func (export "print_f64_f64") (param f64 f64))
  (global (export "global_i32") i32 (i32.const 666)) (global (export "global_i64") i64 (i64.const 666))
  (global (export "global_f32") f32 (f32.const 666.6)) (global (export "global_f64") f64 (f64.const 666.6))
  (table (export "table") 10 20 funcref) (memory (export "memory") 1 2))`

export async function runScript(source: string, tally: Tally): Promise<void> {
  const script = new Script(tally)
  await script.run(readScript(`${SPECTEST} (register "spectest")`))
  await script.run(readScript(source))
}

class Script {
  readonly #tally: Tally
  readonly #budget = new Budget({ fuel: Number.POSITIVE_INFINITY, memory: Number.POSITIVE_INFINITY })
  readonly #definitions = new Map<string, Compiled | undefined>()
  /** By name, and the latest under the empty one. A module that was refused is undefined. */
  readonly #subjects = new Map<string, Subject | undefined>()
  readonly #registered = new Map<string, Subject | undefined>()
  #actions: { command: Form; action: Form; subject: Subject }[] = []
  #predictable = true

  constructor(tally: Tally) {
    this.#tally = tally
  }

  async run(commands: Form[]): Promise<void> {
    for (const command of commands) {
      const [head] = command.words
      const form = head.startsWith('assert_') ? command.forms[0] : command
      const subject = this.#subjects.get(nameIn(form))
      if (head === 'assert_invalid' || head === 'assert_malformed') await this.#reject(form)
      else if (head === 'register') this.#registered.set(unquote(form.words[1]).toString(), subject)
      else if (form.words[0] === 'module') await this.#load(command, form)
      else if (subject) this.#actions.push({ command, action: form, subject })
      else this.#tally.skipped++
    }
    await this.#act()
  }

  async #reject(form: Form): Promise<void> {
    // Text that does not parse is no business of the meter's.
    const bytes = form.words.includes('quote') ? undefined : await encode(form).catch(() => undefined)
    if (!bytes) return
    try {
      meter(bytes)
      if (!WebAssembly.validate(bytes)) this.#tally.differences.push(`line ${form.line}: an invalid module was metered`)
    } catch (error) {
      if (!(error instanceof MeterError)) throw error
      this.#tally.rejected++
    }
  }

  async #compile(form: Form): Promise<Compiled | undefined> {
    const bytes = await encode(form)
    try {
      const modules: Compiled['modules'] = [bytes, meter(bytes)].map((each) => new WebAssembly.Module(each))
      this.#tally.metered++
      return { modules, exports: describe(bytes).exports }
    } catch (error) {
      const feature = error instanceof MeterError && /^The module uses (.+?)( \(.*)?, which/.exec(error.message)?.[1]
      if (feature) this.#tally.refused[feature] = (this.#tally.refused[feature] ?? 0) + 1
      else this.#tally.differences.push(`line ${form.line}: ${error}`)
    }
  }

  async #load(command: Form, form: Form): Promise<void> {
    await this.#act()
    const [, mode, , definition] = form.words
    const compiled = mode === 'instance' ? this.#definitions.get(definition) : await this.#compile(form)
    if (mode === 'definition') return void this.#definitions.set(nameIn(form), compiled)
    const subject = await this.#instantiate(command, compiled)
    if (command === form) this.#subjects.set('', subject).set(nameIn(form), subject)
  }

  async #instantiate(command: Form, compiled: Compiled | undefined): Promise<Subject | undefined> {
    const lacks = (name: string): boolean => this.#registered.has(name) && !this.#registered.get(name)
    if (!compiled || WebAssembly.Module.imports(compiled.modules[0]).some(({ module }) => lacks(module))) {
      // It might have written to what it imports, so later results are compared but no longer predicted.
      this.#predictable = false
      this.#tally.skipped++
      return undefined
    }
    const imports = (side: number): WebAssembly.Imports =>
      Object.fromEntries([...this.#registered].map(([name, subject]) => [name, subject?.instances[side] ?? {}]))
    const instances: WebAssembly.Exports[] = []
    const outcomes = [
      WebAssembly.instantiate(compiled.modules[0], imports(0)),
      this.#budget.instantiate(compiled.modules[1], imports(1)),
    ].map((pending, side) =>
      pending.then(
        ({ exports }): Outcome => {
          instances[side] = exports
          return { value: 'an instance' }
        },
        (error) => ({ error: error.name }),
      ),
    )
    this.#compare(command, await Promise.all(outcomes))
    return instances[0] && instances[1] && { instances: [instances[0], instances[1]], exports: compiled.exports }
  }

  /** Runs the actions so far from one generated module, so that vectors and the bits of NaNs cross intact. */
  async #act(): Promise<void> {
    const actions = this.#actions
    if (actions.length === 0) return
    this.#actions = []
    const targets = new Map<External, { subject: Subject; id: number }>()
    const functions = actions.map(({ action, subject }, index) => {
      const name = unquote(action.words.at(-1) ?? '').toString()
      const target = subject.exports.find((entry) => entry.name === name) as External
      const { id } = targets.get(target) ?? { id: targets.size }
      targets.set(target, { subject, id })
      return `(func (export "${index}") ${actionBody(action, target, id)})`
    })
    const imports = [...targets].map(([target, { id }]) => `(import "" "${id}" ${importType(target, id)})`)
    const driver = new WebAssembly.Module(await parse(`(module ${imports.join('')} ${DRIVER} ${functions.join('')})`))
    const sides = [0, 1].map((side) => {
      const linked = [...targets].map(([{ name }, { subject, id }]) => [id, subject.instances[side][name]])
      const seen: unknown[] = []
      const see = (value: unknown): unknown => seen.push(typeof value === 'function' ? 'a function' : value)
      const host = { see, extern: (number: number): number => number }
      return { seen, exports: new WebAssembly.Instance(driver, { '': Object.fromEntries(linked), host }).exports }
    })
    for (const [index, { command }] of actions.entries()) {
      const outcomes = sides.map(({ seen, exports }): Outcome => {
        try {
          ;(exports[index] as () => void)()
          return { value: seen.splice(0) }
        } catch (error) {
          return { error: error instanceof Error ? String(error) : 'an exception' }
        }
      })
      this.#compare(command, outcomes)
    }
  }

  #compare({ words: [head], line }: Form, [original, metered]: Outcome[]): void {
    const fails = head.startsWith('assert_') && head !== 'assert_return'
    const asScripted = !this.#predictable || fails === 'error' in original
    if (asScripted && isDeepStrictEqual(original, metered)) this.#tally.alike++
    else
      this.#tally.differences.push(
        `line ${line}: ${JSON.stringify([original, metered], (_, value) => (typeof value === 'bigint' ? String(value) : value))}`,
      )
  }
}

function nameIn({ words }: Form): string {
  return words.find((word) => word.startsWith('$')) ?? ''
}

async function encode({ words, text }: Form): Promise<Uint8Array> {
  if (!words.includes('binary')) return parse(text.replace(/^\(module definition/, '(module'))
  return Buffer.concat(words.filter((word) => word.startsWith('"')).map(unquote))
}

/** `$TYPE` shows the host a value of that type. */
const DRIVER = `
  ${['i32', 'i64', 'funcref', 'externref'].map((type) => `(import "host" "see" (func $${type} (param ${type})))`).join('')}
  (import "host" "extern" (func $extern (param i32) (result externref)))
  (func $f32 (param f32) (call $i32 (i32.reinterpret_f32 (local.get 0))))
  (func $f64 (param f64) (call $i64 (i64.reinterpret_f64 (local.get 0))))
  (func $v128 (param v128)
    (call $i64 (i64x2.extract_lane 0 (local.get 0))) (call $i64 (i64x2.extract_lane 1 (local.get 0))))`

function importType({ kind, type }: External, id: number): string {
  if (kind === 'global') return `(global $t${id} ${type.mutable ? `(mut ${type.value})` : type.value})`
  if (kind !== 'function') throw new Error(`A script acts on a ${kind}.`)
  return `(func $t${id} (param ${type.params.join(' ')}) (result ${type.results.join(' ')}))`
}

function actionBody({ forms }: Form, target: External, id: number): string {
  const show = (type: ValueType): string => (type === 'exnref' ? 'ref.is_null call $i32' : `call $${type}`)
  if (target.kind === 'global') return `global.get $t${id} ${show(target.type.value)}`
  const args = forms.map(({ words, text }) => (words[0] === 'ref.extern' ? `i32.const ${words[1]} call $extern` : text))
  const results = target.kind === 'function' ? target.type.results : []
  return `${args.join(' ')} call $t${id} ${results.toReversed().map(show).join(' ')}`
}
