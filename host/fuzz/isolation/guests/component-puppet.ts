// The puppets that are components: one of the `plugin` world, and one of a world of its own. Both import all of WASI.
import { type FuncShape, funcShapesOf } from '../../../sandbox/component/abi/shape.ts'
import { readComponent } from '../../../sandbox/component/read.ts'
import { wasmTools } from '../tools.ts'
import { allocator, componentOf, PLUGIN_WIT } from './assemble.ts'
import { type CoreImport, puppet } from './puppet.ts'
import { AT } from './script.ts'
import { wasiWit } from './wasi-wit.ts'

export interface ComponentImport extends CoreImport {
  /** Missing for the drop of a resource. */
  shape?: FuncShape
  drops?: number
}

export interface ComponentPuppet {
  binary: Uint8Array
  imports: ComponentImport[]
}

/** Exports that return the data of the script, taken as a value of their type. */
export const GIFTS = {
  lists: 'list<list<list<u8>>>',
  texts: 'list<list<string>>',
  mixed: 'list<tuple<option<char>, result<string, list<bool>>, f64>>',
}

const SHOWN = AT.end - AT.results
const store = (...words: number[]): string =>
  `${words.map((word, place) => `(i32.store (i32.const ${AT.returned + 4 * place}) (i32.const ${word}))`).join(' ')} (i32.const ${AT.returned})`
/** The script is the end of the input, whose address and length are this local and the next. */
const load = (local: number): string =>
  `(memory.copy (i32.const 0) (i32.sub (i32.add (local.get ${local}) (local.get ${local + 1})) (i32.const ${AT.results})) (i32.const ${AT.results})) (call $free)`
const entry = (name: string, params: number, body: string): string =>
  `(func (export "${name}") (param ${'i32 '.repeat(params)}) (result i32) ${body})`

const GUEST = 'mortise:plugin/guest@0.1.0#'
const NIL = `(call $free) (i32.store8 (i32.const ${AT.results - 1}) (i32.const 0xc0)) ${store(0, 0, AT.results - 1, 1)}`
/** MessagePack's head for `SHOWN` bytes, in the last three bytes of a word. */
const HEAD = `(i32.store (i32.const ${AT.results - 4}) (i32.const ${(0xc5 << 8) | ((SHOWN >> 8) << 16)}))`

const WORLDS = {
  plugin: {
    head: PLUGIN_WIT,
    world: 'include plugin;',
    fields: [
      entry(`${GUEST}invoke`, 5, `${load(3)} (call $perform) ${HEAD} ${store(0, 0, AT.results - 3, SHOWN + 3)}`),
      entry(`${GUEST}lifecycle`, 5, NIL),
      entry(`${GUEST}on-event`, 8, NIL),
    ],
  },
  component: {
    head: `package mortise:fuzz;
      interface neighbour {
        record said { text: string, rows: list<list<u8>>, letter: option<char>, amount: f64 }
        echo: func(text: string, rows: list<list<u8>>, letter: option<char>, amount: f64) -> result<said, string>;
      }`,
    world: `import neighbour; export run: func(script: list<u8>) -> list<u8>;
      ${Object.entries(GIFTS)
        .map(([name, type]) => `export ${name}: func(script: list<u8>) -> ${type};`)
        .join('\n')}`,
    fields: [
      entry('run', 2, `${load(0)} (call $perform) ${store(AT.results, SHOWN)}`),
      ...Object.keys(GIFTS).map((name) => entry(name, 2, `${load(0)} (i32.const ${AT.data})`)),
    ],
  },
}

/** A puppet that returns the rest of its first page after each script. */
export async function componentPuppet(kind: keyof typeof WORLDS): Promise<ComponentPuppet> {
  const { head, world, fields } = WORLDS[kind]
  const wasi = wasiWit()
  const witSource = `${head}\nworld puppet { ${world} ${wasi.imports} }\n${wasi.packages}`
  const { componentEmbed, componentNew } = await wasmTools()
  // A module with no code that imports the whole world tells the type of each import.
  const { plan } = readComponent(await componentNew(await componentEmbed({ witSource, world: 'puppet', dummy: true })))
  const shapes = funcShapesOf(plan)
  const imports: ComponentImport[] = [
    ...plan.imports.map(({ interface: module, name, type }) => {
      const { params, result, resultInMemory } = shapes[type]
      const core = resultInMemory
        ? { params: [...params.flat, 'i32'] }
        : { params: params.flat, result: result?.flat[0] }
      return { module, name, shape: shapes[type], ...core }
    }),
    ...plan.resources.map(({ interface: module, name }, drops) => ({
      module,
      name: `[resource-drop]${name}`,
      params: ['i32'],
      drops,
    })),
  ]
  const binary = await componentOf(puppet(imports, `${fields.join('\n')} ${allocator(AT.heap)}`), witSource, 'puppet')
  return { binary, imports }
}
