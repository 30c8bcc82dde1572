// The same Go program behind each way into WASI: 0.2 in every placement, and preview 1.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { meter } from '../../host/meter/index.ts'
import { Guard } from '../../host/sandbox/component/guard.ts'
import { GuestMemory } from '../../host/sandbox/component/memory.ts'
import { readComponent } from '../../host/sandbox/component/read.ts'
import { placeValue, readResult, readValue, tagOf, writeResult } from '../../host/sandbox/kinds/plugin-abi.ts'
import { Machine } from '../../host/sandbox/machine.ts'
import { preview1 } from '../../host/sandbox/wasi/preview1/index.ts'
import { after } from '../../host/wire/awaitable.ts'
import { decode, encode } from '../../host/wire/codec.ts'
import { Fault } from '../../host/wire/fault.ts'
import { PLACEMENTS, pluginFolder, probeFolder, ROOT, testHost } from '../support/host.ts'

const ACTIONS = { go: ['run'], rust: ['fetch', 'header', 'hoard', 'open', 'socket'] }
const binaryOf = (language) => join(ROOT, `test/plugins/wasi-${language}/plugin.wasm`)

/** The machines for core modules run on this thread. */
export const LOCAL = PLACEMENTS.filter((placement) => placement !== 'worker')
export const WAYS = [...PLACEMENTS.map((placement) => ['0.2', placement]), ...LOCAL.map((one) => ['preview 1', one])]

export function wasiFolder(language, manifest = {}) {
  const capabilities = ACTIONS[language].map((action) => `wasi.${action}`)
  return pluginFolder({ name: 'wasi', capabilities, ...manifest }, binaryOf(language))
}

/** Gives `run('read /data/a', ['stdout', 'two words'])`, which lists what each command gave. */
export async function goGuest([version, placement], { manifest = {}, ...options } = {}) {
  const host = await testHost()
  const wordsOf = (commands) => commands.map((command) => (Array.isArray(command) ? command : command.split(' ')))
  if (version === '0.2') {
    await host.load(wasiFolder('go', manifest), { placement, ...options })
    return { host, run: (...commands) => host.call('wasi.run', wordsOf(commands)) }
  }
  const settings = { placement, perCall: manifest.instances === 'per-call' }
  const enter = await coreGuest(host, goModule(), settings, { ...manifest, instances: 'single' }, options)
  await enter('lifecycle', 'init', {})
  await enter('lifecycle', 'start', null)
  return { host, run: (...commands) => enter('call', 'wasi.run', wordsOf(commands)) }
}

let compiled: WebAssembly.Module

/** What the Go compiler made, before it was wrapped as a component. */
function goModule() {
  const largest = (modules) => modules.reduce((a, b) => (a.length > b.length ? a : b))
  compiled ??= new WebAssembly.Module(meter(largest(readComponent(readFileSync(binaryOf('go'))).modules)))
  return compiled
}

/** Runs a core module on preview 1. A probe makes its calls, so they meet the real services and grants. */
export async function coreGuest(host, module, settings, manifest = {}, options = {}) {
  await host.load(probeFolder('wasi', manifest), { ...options, placement: 'sync' })
  const machine = new Machine({ modules: [module] }, linkCore, settings)
  function ask({ name, input, sync }) {
    const value = decode(input, 'input')
    if (name === 'timer.sleep' && !sync) return new Promise((resolve) => setTimeout(resolve, value.ms, { fuel: 0 }))
    const { fault, ...outcome } = host.callSync('wasi.call', { capability: name, input: value })
    if (fault) return { fault: { ...fault, details: encode(fault.details ?? null, 'output') }, fuel: 0 }
    return { value: encode(outcome.value, 'output'), fuel: 0 }
  }
  return async (kind, name, input) => {
    let output: unknown
    const world = { ask, poll: () => true, take: ({ value }) => (output = value && decode(value, 'output')) }
    const exit = await machine.enter({ kind, name, input: encode(input, 'input'), fuel: 1e10, memory: 2 ** 27 }, world)
    if (exit.end !== 'returned') throw Fault.fromJSON(exit.fault ?? { code: exit.end })
    return output
  }
}

function linkCore({ modules: [module] }, machine) {
  const guard = new Guard(machine)
  const memory = new GuestMemory(guard, 'utf8')
  const wasi = preview1(machine, memory)
  const call = (name, nameLength, tag, at, length, out) =>
    writeResult(memory, out, machine.ask('call', memory.string(name, nameLength), readValue(memory, tag, at, length)))
  // Wrapping it as a component has renamed each import that it had twice.
  const twice = Object.fromEntries(Object.entries(wasi.imports).map(([name, func]) => [`${name} [v2]`, func]))
  const imports = {
    wasi_snapshot_preview1: { ...wasi.imports, ...twice, adapter_monotonic_clock_set_paused() {} },
    'mortise:plugin/registry@0.1.0': { call },
  }
  return wasi.host(() => {
    const { exports } = guard.allow(() => guard.instantiate(module, imports))
    memory.attach(exports.memory, exports.cabi_realloc)
    guard.allow(() => exports._initialize?.())
    function run({ kind, name, input }) {
      const func = guard.export(exports[`mortise:plugin/guest@0.1.0#${kind === 'call' ? 'invoke' : kind}`])
      const args = [memory.writeString(name), memory.written, tagOf(input), placeValue(memory, input), memory.written]
      return after(func(...args), (at) => machine.take(readResult(memory, at)))
    }
    return { run, mark: () => () => true }
  })
}
