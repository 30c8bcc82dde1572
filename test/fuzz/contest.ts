// Runaway guests, and how Mortise, Extism and plain jco each run one with the strictest limits that it offers.
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import createPlugin from '@extism/extism'
import { createHost } from 'mortise'
import { type GuestParts, guest } from '../../host/fuzz/isolation/guests/assemble.ts'
import { pluginIn } from '../../host/fuzz/isolation/guests/plugin-folder.ts'
import { RUNAWAYS } from '../../host/fuzz/isolation/guests/runaways.ts'
import { assemble } from '../../host/fuzz/isolation/tools.ts'
import { transpile } from '../sandbox/component/jco.ts'

const TIMEOUT_MS = 1000
const PAGES = 512

/** Those that misbehave in what they run. A bad value is left out, since the peers hand over bytes and read none. */
const SHARED = /loop|recursion|out of range|exception|many memories/

/** Growth that is refused ends in a trap, so a call that returns has been given what it asked for. */
const taking = (grow: string): string =>
  `(if (i32.eq (i32.load8_u (local.get $pointer)) (i32.const 0xc3))
    (then (if (i32.eq ${grow} (i32.const -1)) (then unreachable))))`

/** Each misbehaves as it is loaded, or when its input is `true`. */
export const GUESTS: [name: string, parts: GuestParts][] = [
  ...RUNAWAYS.filter(([name]) => SHARED.test(name)).map(([name, parts]): [string, GuestParts] => [name, parts]),
  ['memory grown to 256 MiB', { invoke: taking('(memory.grow (i32.const 4095))') }],
  [
    'a table grown to 9,000,000',
    { declarations: '(table $t 0 funcref)', invoke: taking('(table.grow $t (ref.null func) (i32.const 9000000))') },
  ],
  ['256 MiB of memory declared', { memory: '4096' }],
  ['a loop in a start function', { start: '(loop (br 0))' }],
  ['recursion in a start function', { start: '(call $start)' }],
]

/** Loads the guest, and gives a way to call it. */
export type Load = () => Promise<(misbehave: boolean) => Promise<unknown>>

/** `true` and `1`, in MessagePack. */
const inputFor = (misbehave: boolean): Uint8Array => Uint8Array.of(misbehave ? 0xc3 : 1)

/** Each builds the guest in the form that it runs, or gives nothing if there is no such form. */
export const RUNTIMES: Record<string, (parts: GuestParts, folder: string) => Promise<Load | undefined>> = {
  async Mortise(parts, folder): Promise<Load> {
    const host = await createHost({ dataDir: mkdtempSync(join(folder, 'data')), onLog(): void {} })
    const path = pluginIn(join(folder, 'wild'), { name: 'wild', capabilities: ['wild.run'] }, await guest(parts))
    return async () => {
      const plugin = await host.load(path, { limits: { memory: PAGES * 2 ** 16, timeout: TIMEOUT_MS } })
      return (misbehave) => plugin.call('wild.run', misbehave || 1)
    }
  },

  async Extism({
    invoke = '',
    declarations = '',
    memory = '1',
    start,
    realloc,
    postReturn,
  }): Promise<Load | undefined> {
    const body = invoke.replace(/\(drop \(call \$call \(text .*\(call \$free\)/, '(drop (call $input (i64.const 0)))')
    // These are parts of the component model, which Extism does not use.
    if (realloc || postReturn || /\(return |\$call /.test(body)) return undefined
    const data = await assemble(`(module
      (import "extism:host/env" "input_load_u8" (func $input (param i64) (result i32)))
      (memory (export "memory") ${memory}) ${declarations} ${start ? `(func $start ${start}) (start $start)` : ''}
      (func (export "run") (result i32) (local $pointer i32)
        (i32.store8 (i32.const 0) (call $input (i64.const 0))) ${body} (i32.const 0)))`)
    const options = { runInWorker: true, timeoutMs: TIMEOUT_MS, memory: { maxPages: PAGES } }
    return async () => {
      const plugin = await createPlugin({ wasm: [{ data }] }, options)
      return (misbehave) => plugin.call('run', inputFor(misbehave))
    }
  },

  async jco(parts): Promise<Load> {
    const instantiate = await transpile(await guest(parts))
    const imports = { 'mortise:plugin/registry': { call: (): object => ({ tag: 'msgpack', val: inputFor(false) }) } }
    return async () => {
      instantiate(imports)
      // It has no supervisor, and an instance that has trapped is not used again.
      return async (misbehave) => {
        const { guest } = instantiate<{ guest: { invoke(name: string, input: object): unknown } }>(imports)
        return guest.invoke('wild.run', { tag: 'msgpack', val: inputFor(misbehave) })
      }
    }
  },
}
