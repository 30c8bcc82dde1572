// The compilers that make the guests. Mortise depends on neither, so each is looked for when it is needed.
import { importPackage, resolvePackage } from '../../author/tools.ts'

type WasmTools = typeof import('@bytecodealliance/jco-transpile/wasm-tools')

const WASM_TOOLS = '@bytecodealliance/jco-transpile/wasm-tools'
const PURPOSE = 'Testing the isolation'
/** The process that runs the cases moves into a temporary folder, so this is read first. */
const START = process.cwd()

let loading: Promise<WasmTools> | undefined

export function wasmTools(): Promise<WasmTools> {
  loading ??= importPackage(WASM_TOOLS, START, PURPOSE)
  return loading
}

export const assemble = async (wat: string): Promise<Uint8Array<ArrayBuffer>> =>
  (await (await wasmTools()).parse(wat)) as Uint8Array<ArrayBuffer>

/** The script of binaryen's `wasm-opt`. Binaryen comes with the package that has wasm-tools. */
export function wasmOpt(): string {
  return resolvePackage('binaryen/bin/wasm-opt', resolvePackage(WASM_TOOLS, START, PURPOSE), PURPOSE)
}
