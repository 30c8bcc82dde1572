// Binaries that know nothing of Mortise: the built peers, and Extism plugins from a few lines of WAT.
import { join } from 'node:path'
import { parse } from '@bytecodealliance/jco-transpile/wasm-tools'
import { ROOT } from '../support/host.ts'

export const peer = (name) => join(ROOT, `test/peers/${name}/peer.wasm`)

/** Its export `run` has this body, and gives no output. `$armed` says whether there is any input. */
export function extismGuest({ run = '', imports = '', declarations = '', memory = '1' }) {
  const env = (name, type) => `(import "extism:host/env" "${name}" (func $${name} ${type}))`
  return parse(`(module
    ${env('input_length', '(result i64)')}
    ${env('alloc', '(param i64) (result i64)')}
    ${env('store_u64', '(param i64 i64)')}
    ${env('output_set', '(param i64 i64)')}
    ${env('var_set', '(param i64 i64)')}
    ${env('log_info', '(param i64)')}
    ${imports}
    (memory (export "memory") ${memory})
    (func $armed (result i32) (i64.ne (call $input_length) (i64.const 0)))
    (func (export "run") (result i32) ${run} (i32.const 0))
    ${declarations})`)
}

/** Meets the imports of the Extism peers and of the WIT peers. Load them with `grant: 'all'`. */
export const IMPORTS = {
  name: 'imports',
  version: '1.0.0',
  start(ctx) {
    ctx.provide('user.shout', ([text]) => Buffer.from(text).toString().toUpperCase())
    ctx.provide('math.scale', ([count, by]) => count * by)
    ctx.provide('mirror.reflect', ({ value }) => value)
    ctx.provide('mirror.lookup', ({ key }) => {
      if (key !== 'answer') throw new Error(`no ${key}`)
      return 42
    })
  },
}

export const textOf = (bytes) => Buffer.from(bytes).toString()
