import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createHost, type LoadOptions, type LogEntry } from '../index.ts'
import type { Manifest } from '../kernel/manifest.ts'
import { Fault } from '../wire/fault.ts'
import { FakeClock } from './clock.ts'
import { answerWith, type Fakes, onlyVariables, standIn } from './fakes.ts'
import { skipSleeps } from './sleeps.ts'
import { type Seen, TestPlugin } from './test-plugin.ts'

/** Also the options of `host.load`, where `grant` is `all` unless it is given. */
export interface TestOptions extends Omit<LoadOptions, 'lazy'> {
  fakes?: Fakes
  /** The content of the mounts, by paths that start with a mount's name. */
  files?: Record<string, string | Uint8Array>
  /** The folders of real plugins to load first, with all that they declare. */
  plugins?: string[]
  /** The time at which the fake clock starts, or `real` for none. */
  clock?: Date | 'real'
  /** Lets `http.fetch` through to the hosts that are granted. */
  network?: boolean
  /** Keeps a journal in this file. */
  record?: string
}

const START = new Date('2030-01-01T00:00:00Z')

/**
 * Loads a built plugin, in any language, into a host of its own, with empty storage, a fake clock and no network.
 *
 * @example
 * const weather = await testPlugin('.', { fakes: { 'http.fetch': Response.json(report) } })
 * expect(await weather.call('weather.current', { city: 'Oslo' })).toMatchObject({ temperature: 4 })
 * await weather.close()
 */
export async function testPlugin(dir: string | URL, options: TestOptions = {}): Promise<TestPlugin> {
  const { fakes = {}, files = {}, plugins = [], clock: start = START, network = false, record, ...load } = options
  const source = dir instanceof URL ? fileURLToPath(dir) : dir
  const clock = start === 'real' ? undefined : new FakeClock(start)
  const seen: Seen = { events: [], logs: [], calls: [] }
  const scratch = await mkdtemp(join(tmpdir(), 'mortise-test-'))
  const folder = join(scratch, 'mounts')
  const onLog = (entry: LogEntry): void => void seen.logs.push(entry)
  const host = await createHost({ dataDir: join(scratch, 'data'), clock, onLog, record })
  const close = (): Promise<void> => host.close().finally(() => rm(scratch, { recursive: true, force: true }))
  try {
    const { manifest } = await host.inspect(source)
    const name = load.as ?? manifest.name
    const mounts = await makeMounts(folder, manifest, files)
    host.on('*', (event) => event.source === name && seen.events.push(event))
    host.intercept('observe', (call, next) => {
      if (call.caller === name) seen.calls.push({ capability: call.capability, input: call.input })
      return next(call)
    })
    host.intercept('provide', answerWith(fakes, network))
    host.intercept('provide', onlyVariables(load.env ?? {}))
    if (clock) host.intercept('provide', skipSleeps(clock))

    for (const other of plugins) await host.load(other, { grant: 'all' })
    await standIn(host, manifest, fakes)
    const plugin = await host.load(source, { grant: 'all', ...load, mounts: { ...mounts, ...load.mounts } })
    await host.settled()
    return new TestPlugin({ host, plugin, clock, folder, seen, close })
  } catch (error) {
    await close()
    throw error
  }
}

async function makeMounts(
  folder: string,
  { permissions }: Manifest,
  files: NonNullable<TestOptions['files']>,
): Promise<Record<string, string>> {
  const names = permissions.flatMap((permission) => /^fs:\w+:(.*)/.exec(permission)?.[1] ?? [])
  const mounts = Object.fromEntries(names.map((name) => [name, join(folder, name)]))
  for (const path of Object.values(mounts)) await mkdir(path, { recursive: true })
  for (const [path, content] of Object.entries(files)) {
    const file = join(folder, path)
    if (!Object.values(mounts).some((mount) => file.startsWith(mount + sep))) {
      const declared = Object.keys(mounts).join(', ') || 'it has none'
      throw new Fault('invalid-input', `The file ${path} is in none of the manifest's fs: mounts (${declared}).`)
    }
    await mkdir(dirname(file), { recursive: true })
    await writeFile(file, content)
  }
  return mounts
}
