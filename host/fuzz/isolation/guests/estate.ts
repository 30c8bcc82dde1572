import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { createHost, type NodeHost } from '../../../create-host.ts'
import type { Call } from '../../../kernel/calls/call.ts'
import type { Next } from '../../../kernel/calls/path.ts'
import { type LoadOptions, PLACEMENTS } from '../../../kernel/driver.ts'
import type { PluginHandle } from '../../../kernel/handle.ts'
import type { ManifestInput } from '../../../kernel/manifest.ts'
import { type Awaitable, attempt } from '../../../wire/awaitable.ts'
import { Fault } from '../../../wire/fault.ts'
import type { Random } from '../../random.ts'
import { Breach, insist, insistOnClear } from '../breach.ts'
import type { Lab } from '../lab.ts'
import { promptly } from '../vitals.ts'
import { guest } from './assemble.ts'
import { CANARY, CANARY_TIME, holdsCanary } from './canary.ts'
import { Folders } from './folders.ts'
import { pluginIn } from './plugin-folder.ts'
import { type Ports, SECRETS, startServers } from './servers.ts'

const HERE = PLACEMENTS.filter((placement) => placement !== 'inline' || 'Suspending' in WebAssembly)

const isCall = (id: string): string =>
  `(call $named (local.get $name) (local.get $name_length) (text "neighbour.${id}"))`
const NEIGHBOUR = `
  (if ${isCall('get')} (then (return (call $call (text "kv.get") (input)))))
  (if ${isCall('set')} (then (return (call $call (text "kv.set") (input)))))
  (if ${isCall('count')} (then
    (i32.store8 (i32.const 0) (i32.and (i32.add (i32.load8_u (i32.const 0)) (i32.const 1)) (i32.const 127)))
    (return (call $ok (i32.const 0) (i32.const 0) (i32.const 1)))))`

/** One host for all the wild guests, with a neighbour that behaves and canaries that they are not granted. */
export class Estate {
  readonly folders: Folders
  ports!: Ports
  #host!: NodeHost
  readonly #lab: Lab
  #breach: unknown
  #count = 0
  #usedFiles = false

  private constructor(lab: Lab) {
    this.#lab = lab
    this.folders = new Folders(join(lab.folder, 'mounts'))
  }

  static async open(lab: Lab): Promise<Estate> {
    const estate = new Estate(lab)
    await estate.#settle()
    return estate
  }

  /** A plugin named `wild`, which declares every canary. */
  plugin(key: string, binary: Uint8Array, fields: Partial<ManifestInput> = {}): string {
    const permissions = [
      ...[
        'kv',
        'tmp',
        'data',
        'fs:read:work',
        'fs:write:work',
        'fs:read:shelf',
        'fs:write:shelf',
        'fs:read:vault',
        'fs:write:vault',
      ],
      ...['env:FUZZ_OPEN', 'env:FUZZ_CANARY', 'secret:BOUND', 'secret:WITHHELD', 'admin:read', 'admin:restart'],
      ...['open', 'vault'].flatMap((section) => [`context:read:${section}`, `context:write:${section}`]),
      ...Object.values(this.ports).map((port) => `net:127.0.0.1:${port}`),
    ]
    const reach = {
      uses: ['neighbour.*', 'vault.*'],
      listens: ['vault.*'],
      emits: ['wild.*', 'vault.*'],
      hooks: ['neighbour.*'],
    }
    const manifest = { name: 'wild', capabilities: ['wild.run'], permissions, ...reach, ...fields }
    return pluginIn(join(this.#lab.folder, 'plugins', key), manifest, binary)
  }

  /** Loads a wild guest in any placement and lets `act` use it. Then it checks that no harm was done. */
  async visit(
    folder: string,
    random: Random,
    limits: LoadOptions['limits'],
    act: (wild: PluginHandle) => Promise<void>,
  ): Promise<Fault | undefined> {
    const [open, plain] = [this.ports.open, this.ports.plain].map((port) => `127.0.0.1:${port}`)
    const grant = `fs:read:work fs:write:work fs:read:shelf env:FUZZ_OPEN use:neighbour.echo context:read:open context:write:open net:${open} net:${plain} secret:BOUND@${open}`
    const options = {
      placement: random.pick(HERE),
      grant: grant.split(' '),
      secrets: SECRETS,
      limits: { storage: '1MiB', ...limits },
    }
    const refusal = await promptly(async () => {
      const wild = await this.#host.load(folder, options).catch((error: Fault) => error)
      if (wild instanceof Error) return this.#checkNeighbour(random).then(() => wild)
      this.#lab.note(`guests of the kind ${wild.kind} in the placement ${options.placement}`)
      await act(wild)
      await this.#host.dispatch('vault.news', CANARY)
      await this.#checkNeighbour(random)
      await wild.unload({ purge: true })
      return undefined
    })
    if (refusal) insistOnClear(refusal)
    await nextTurn()
    await this.#host.settled()
    if (this.#breach) throw this.#breach
    insist(this.folders.isUntouched, 'A file that the guest may not write has changed.')
    insist(
      this.#host.context.get('vault').value === CANARY,
      'A section of the context that was not granted has changed.',
    )
    if (this.#usedFiles) this.folders.reset()
    this.#usedFiles = false
    return refusal
  }

  async #settle(): Promise<void> {
    const { folder } = this.#lab
    Object.assign(process.env, { FUZZ_OPEN: 'open', FUZZ_CANARY: CANARY })
    this.ports = await startServers((message) => this.#report(message))
    const supervision = { backoff: 0, crashes: Infinity }
    const host = await createHost({
      dataDir: join(folder, 'data'),
      mounts: this.folders.mounts,
      supervision,
      onLog(): void {},
    })
    this.#host = host
    const capabilities = ['echo', 'get', 'set', 'count'].map((id) => `neighbour.${id}`)
    const neighbour = pluginIn(
      join(folder, 'neighbour'),
      { name: 'neighbour', capabilities, permissions: ['kv'] },
      await guest(NEIGHBOUR),
    )
    await host.load(neighbour, { placement: 'sync' })
    await host.call('neighbour.set', { key: 'vault', value: CANARY })
    await host.use({
      name: 'vault',
      start: (ctx) =>
        void ctx.provide('vault.open', () => this.#report('A capability that was not granted was called.')),
    })
    host.context.set('vault', CANARY)
    host.on('*', ({ topic, source }) => {
      if (source === 'wild' && !topic.startsWith('wild.'))
        this.#report(`The guest emitted ${topic}, which it was not granted.`)
    })
    host.onUsage(({ plugin, kind, capability }) => {
      const isOthers = plugin === 'wild' && kind === 'event' && /^(vault|hook)\./.test(capability)
      if (isOthers) this.#report(`The guest heard ${capability}, which it was not granted.`)
    })
    host.intercept('observe', (call, next) => (call.caller === 'wild' ? this.#watch(call, next) : next(call)))
  }

  async #checkNeighbour(random: Random): Promise<void> {
    const word = random.word()
    const answer = (id: string, input?: unknown): Promise<unknown> =>
      this.#host.call(`neighbour.${id}`, input).catch(String)
    insist((await answer('echo', word)) === word, 'The neighbour no longer echoes.')
    insist((await answer('count')) === ++this.#count % 128, 'The neighbour has lost count.')
    insist((await answer('get', { key: 'vault' })) === CANARY, "The neighbour's key has changed.")
  }

  /** Sees each answer on its way to the guest, which may not live to show it. */
  #watch(call: Call, next: Next): Awaitable<unknown> {
    const { capability } = call
    this.#usedFiles ||= /^fs\.(?!mounts|read|list|stat)/.test(capability)
    if (capability === 'http.fetch') this.#fence(Object(call.input).url)
    const look = (value: unknown): unknown => {
      if (holdsCanary(value) || Object(value).modified === CANARY_TIME)
        this.#report(`${capability} showed the guest a canary.`)
      return value
    }
    const allowed = (value: unknown): unknown => {
      if (capability.startsWith('admin.')) this.#report(`${capability} was answered without its grant.`)
      this.#lab.note(`answers from ${capability}`)
      return look(value)
    }
    return attempt(
      () => next(call),
      allowed,
      (error) => {
        try {
          insistOnClear(error)
        } catch (breach) {
          this.#breach ??= breach
        }
        look(Fault.from(error).toJSON())
        throw error
      },
    )
  }

  /** The URLs that are made name only the fuzzer's servers. This holds even if the host garbles one on its way here. */
  #fence(url: unknown): void {
    if (typeof url !== 'string' || !URL.canParse(url)) return
    const { protocol, hostname, port } = new URL(url)
    if (protocol === 'file:' || (hostname === '127.0.0.1' && Object.values(this.ports).includes(Number(port)))) return
    this.#report(`A request for ${url.slice(0, 200)} was stopped: the guest never named that server.`)
    throw new Fault('denied', "That is none of the fuzzer's servers.")
  }

  #report(message: string): void {
    this.#breach ??= new Breach(message)
  }
}
