// jco as a peer: its glue for a component, and our values in its forms.
import { transpileBytes } from '@bytecodealliance/jco-transpile'
import type { Tagged } from '../../../host/sandbox/component/abi/value.ts'
import type { Plan, TypeId } from '../../../host/sandbox/component/plan.ts'

type Instantiate = (module: WebAssembly.Module, imports: WebAssembly.Imports) => WebAssembly.Instance
export type Functions = Record<string, (...values: unknown[]) => unknown>

export async function transpile(
  bytes: Uint8Array,
  options: Parameters<typeof transpileBytes>[1] = {},
): Promise<<T = Functions>(imports: object, instantiateCore?: Instantiate) => T> {
  const { files } = await transpileBytes(bytes, {
    name: 'peer',
    instantiation: 'sync',
    emitTypescriptDeclarations: false,
    ...options,
  })
  const glue = await import(`data:text/javascript;base64,${Buffer.from(files['peer.js']).toString('base64')}`)
  const cores = Object.entries(files).filter(([name]) => name.endsWith('.wasm'))
  const modules = new Map(cores.map(([name, core]) => [name, new WebAssembly.Module(core as BufferSource)]))
  return (imports, instantiateCore) => glue.instantiate((name: string) => modules.get(name), imports, instantiateCore)
}

const TYPED_ARRAYS: Record<string, { from(items: never[]): unknown }> = {
  u8: Uint8Array,
  s8: Int8Array,
  u16: Uint16Array,
  s16: Int16Array,
  u32: Uint32Array,
  s32: Int32Array,
  u64: BigUint64Array,
  s64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
}

export function camel(name: string): string {
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())
}

export function toJco(
  plan: Plan,
  id: TypeId | null,
  value: unknown,
  s32: (value: number) => unknown = Number,
): unknown {
  if (id === null) return undefined
  const type = plan.types[id]
  const tagged = (payload: TypeId | null): Tagged => ({
    tag: (value as Tagged).tag,
    val: toJco(plan, payload, (value as Tagged).val, s32),
  })
  switch (type.kind) {
    case 's32':
      return s32(value as number)
    case 'u64':
    case 's64':
      return BigInt(value as number)
    case 'list': {
      const items = Array.from(value as unknown[], (item) => toJco(plan, type.element, item))
      return TYPED_ARRAYS[plan.types[type.element].kind]?.from(items as never[]) ?? items
    }
    case 'tuple':
      return type.items.map((item, index) => toJco(plan, item, (value as unknown[])[index], s32))
    case 'record':
      return Object.fromEntries(
        type.fields.map((field) => [camel(field.name), toJco(plan, field.type, (value as never)[field.name], s32)]),
      )
    case 'flags':
      return Object.fromEntries(type.names.map((name) => [camel(name), (value as string[]).includes(name)]))
    case 'variant':
      return tagged(type.cases.find(({ name }) => name === (value as Tagged).tag)?.type ?? null)
    case 'result':
      return tagged((value as Tagged).tag === 'ok' ? type.ok : type.err)
    case 'option':
      if (plan.types[type.some].kind === 'option') return tagged((value as Tagged).tag === 'some' ? type.some : null)
      return value === null ? undefined : toJco(plan, type.some, value, s32)
    default:
      return value
  }
}
