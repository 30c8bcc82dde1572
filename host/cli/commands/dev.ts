import { once } from 'node:events'
import { basename, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import type { Command } from 'commander'
import { keepBuilt } from '../../author/rebuild.ts'
import type { Started } from '../../project/start.ts'
import { Fault } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { show, showActivity } from '../activity.ts'
import { addHostFlags, type HostFlags } from '../flags.ts'
import { readInput } from '../input.ts'
import { interruption } from '../interrupt.ts'
import { startHost } from '../start.ts'
import { print } from '../terminal.ts'

const USAGE = 'Type CAPABILITY [JSON] to call, or emit TOPIC [JSON].'

export default (command: Command): void => {
  addHostFlags(command)
    .description('rebuild and swap a plugin at each save, and show its calls, events, logs and denials')
    .argument('[dir]', "the plugin's folder", '.')
    .action((dir: string, flags: HostFlags) => develop(resolve(dir), flags))
}

async function develop(dir: string, flags: HostFlags): Promise<void> {
  const interrupted = once(interruption(), 'abort')
  let running: Started | undefined

  function failed({ code, message }: Fault): void {
    show('failed', `${code}: ${message}`)
  }

  async function built(since: number): Promise<void> {
    const verb = running ? 'swapped' : 'loaded'
    if (running) await running.named[0].swap(dir)
    else running = await startHost(flags, [dir], { prepare: showActivity })
    const [{ name, manifest }] = running.named
    show(verb, `${name} ${manifest.version} in ${Math.round(performance.now() - since)} ms`)
  }

  const builds = await keepBuilt(dir, { built, failed })
  const lines = createInterface({ input: process.stdin })
  const typed = lines[Symbol.asyncIterator]()

  async function converse(): Promise<void> {
    await builds.settled()
    show('watching', `${basename(dir)}. ${USAGE}`)
    for await (const line of typed) {
      await builds.settled()
      if (line.trim()) await obey(line.trim(), running).catch((error) => failed(Fault.from(error, 'invalid-input')))
    }
    // Only a person ends it this way. In the background, there is no input from the start.
    if (!process.stdin.isTTY) await interrupted
  }

  await Promise.race([converse(), interrupted])
  builds.stop()
  lines.close()
  await running?.host.close()
}

async function obey(line: string, running: Started | undefined): Promise<void> {
  if (!running) throw new Fault('unavailable', 'The plugin has not been loaded yet. Fix what failed, and save.')
  const [, emit, name, json] = /^(emit\s+)?(\S+)\s*(.*)$/s.exec(line) ?? []
  if (json === '-') throw new Fault('invalid-input', USAGE)
  const value = json ? await readInput(json) : null
  const [plugin] = running.named
  if (emit) return running.host.emit(name, value)
  const isOwn = plugin.manifest.capabilities.some(({ id }) => id === name)
  print(stringify(await (isOwn ? plugin : running.host).call(name, value)))
}
