import { statSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Placement } from '../../kernel/driver.ts'
import { sha256 } from '../../platform/cache.ts'
import { codeOf } from '../../platform/compile.ts'
import { FileLoader } from '../../platform/loader.ts'
import { MAX_BINARY_BYTES, readPluginFile } from '../../platform/plugin-files.ts'
import type { ThreadPool } from '../../platform/threads.ts'
import type { Guest } from '../../sandbox/boundary.ts'
import type { Code } from '../../sandbox/code.ts'
import { linkerFor } from '../../sandbox/kinds/index.ts'
import { Machine, type MachineSettings } from '../../sandbox/machine.ts'
import { HAS_JSPI, Sandbox } from '../../sandbox/sandbox.ts'
import { Fault } from '../../wire/fault.ts'
import type { RecordedInstance } from './visits.ts'

/** A plugin to run in place of a recorded one. */
export interface Build {
  path: string
  /** Of the recorded plugins, or the manifests, that it stands for. A bare binary may stand for any. */
  name: string | undefined
  code: Code
  /** Unless it is as recorded. */
  perCall: boolean | undefined
}

/** `PATH`, or `NAME=PATH` for the one plugin that was recorded under that name. */
export async function buildOf(given: string): Promise<Build> {
  const [, name, path] = /^(?:([\w-]+)=)?(.*)$/s.exec(given) as (string | undefined)[] as [string, string, string]
  const codeAt = (file: string): Promise<Code> =>
    codeOf(readPluginFile(file, MAX_BINARY_BYTES, ' Build it with mortise build.'), file)
  if (statSync(path, { throwIfNoEntry: false })?.isFile() && !basename(path).startsWith('manifest.')) {
    return { path, name, code: await codeAt(path), perCall: undefined }
  }
  const { manifest, path: folder = path } = await new FileLoader(new Sandbox()).open(path)
  const code = await codeAt(join(folder, manifest.entrypoint))
  return { path, name: name ?? manifest.name, code, perCall: manifest.instances === 'per-call' }
}

/** The binary that an instance ran: from its own line, or else from beside the journal. */
export function binaryOf({ plugin, journal }: RecordedInstance): Uint8Array {
  try {
    if (!plugin.binary) return journal.store.get(`${plugin.hash}.wasm`)
    if (sha256(plugin.binary) === plugin.hash) return plugin.binary
    throw new Error('the copy in that entry has been changed')
  } catch (error) {
    const problem = `the binary of ${plugin.plugin} cannot be used: ${Fault.from(error).message}`
    throw new Fault('invalid-plugin', `${journal.file}: entry ${plugin.seq}: ${problem}.\nOr name a build with --with.`)
  }
}

/** Makes guests that have no kernel behind them. */
export class Stage {
  readonly #placement: Placement
  readonly #codes = new Map<string | undefined, Code>()
  #threads: ThreadPool | undefined

  constructor(placement: Placement = 'sync') {
    if (placement === 'inline' && !HAS_JSPI) {
      throw new Fault('unavailable', 'The inline placement needs JSPI, which came with Node 26. Choose sync or worker.')
    }
    this.#placement = placement
  }

  async guestFor(instance: RecordedInstance, build?: Build): Promise<Guest> {
    const { hash, plugin, settings: recorded } = instance.plugin
    const code = build?.code ?? this.#codes.get(hash) ?? (await codeOf(binaryOf(instance), plugin))
    this.#codes.set(code.hash, code)
    const perCall = build?.perCall ?? recorded?.perCall ?? false
    const settings: MachineSettings = { ...recorded, perCall, placement: this.#placement }
    if (this.#placement !== 'worker') return new Machine(code, await linkerFor(code.blueprint), settings)
    this.#threads ??= new (await import('../../platform/threads.ts')).ThreadPool(1)
    return this.#threads.place(code, settings)
  }

  async close(): Promise<void> {
    await this.#threads?.close()
  }
}
