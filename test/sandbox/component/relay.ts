// A guest that passes any values to an import, and returns what that returns.
import { componentEmbed, componentNew, parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { funcShapesOf } from '../../../host/sandbox/component/abi/shape.ts'
import { readComponent } from '../../../host/sandbox/component/read.ts'
import { allocator } from '../../support/guest.ts'

const NAMED_TYPES = `
  record point { x: s32, y: s32 }
  record padded { a: u8, big-one: u64, c: u16, d: option<string>, e: f32, f: bool }
  record wide { ${Array.from({ length: 9 }, (_, index) => `text${index}: string`).join(', ')} }
  enum colour { red, dark-green, blue }
  enum many { ${Array.from({ length: 300 }, (_, index) => `c${index}`).join(', ')} }
  flags few { read, write, run-it }
  flags nine { ${Array.from({ length: 9 }, (_, index) => `bit${index}`).join(', ')} }
  flags full { ${Array.from({ length: 32 }, (_, index) => `bit${index}`).join(', ')} }
  variant narrow { none, int(s32), float(f32) }
  variant mixed { none, int(s8), float(f32), long(s64), double(f64), text(string), at(point) }
  variant nested { one(narrow), two(tuple<f64, f32>), three(mixed) }
  record cache { max-age: u32 }
  enum error-code { access, not-permitted }
  variant status { open(u8), closed }
  variant bare { a, b }`

/**
 * For each type, the export `run-tN(x)` calls the import `echo-tN(x)`. The core types come from our own layout, and
 * wit-component refuses them unless they agree with its own.
 */
export async function relay(types: string[], stringEncoding?: 'utf8' | 'utf16' | 'compact-utf16'): Promise<Uint8Array> {
  const funcs = types.map(
    (type, n) => `import echo-t${n}: func(x: ${type}) -> ${type}; export run-t${n}: func(x: ${type}) -> ${type};`,
  )
  const witSource = `package test:relay; world relay { ${NAMED_TYPES} ${funcs.join('\n')} }`
  const { plan } = readComponent(await componentNew(await componentEmbed({ witSource, dummy: true })))
  const imports: string[] = []
  const exports = plan.exports.map(({ name, type }) => {
    const { params, result, paramsInMemory, resultInMemory } = funcShapesOf(plan)[type]
    const flat = paramsInMemory ? ['i32'] : params.flat
    const returns = `(result ${resultInMemory ? 'i32' : result?.flat[0]})`
    const area = resultInMemory ? '(i32.const 8)' : ''
    imports.push(
      `(import "$root" "${name.replace('run', 'echo')}" (func $${name} (param ${flat.join(' ')}) ${area ? '(param i32)' : returns}))`,
    )
    return `(func (export "${name}") (param ${flat.join(' ')}) ${returns}
      (call $${name} ${flat.map((_, index) => `(local.get ${index})`).join(' ')} ${area}) ${area})
      (func (export "cabi_post_${name}") ${returns.replace('result', 'param')} (call $free))`
  })
  const binary = await parse(
    `(module ${imports.join('\n')} (memory (export "memory") 1) ${allocator(16384, MOVE)} ${exports.join('\n')})`,
  )
  return componentNew(await componentEmbed({ binary, witSource, stringEncoding }))
}

/** jco resizes a string's allocation as it encodes. That is always the latest one, so it can stay where it is. */
const MOVE = '(if (local.get 1) (then (global.set $heap (local.get 0))))'
