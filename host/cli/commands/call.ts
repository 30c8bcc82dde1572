import type { Command } from 'commander'
import type { Outcome } from '../../kernel/calls/outcome.ts'
import { emptyInput } from '../../kernel/calls/registry.ts'
import { parseLimits } from '../../kernel/limits.ts'
import type { Started } from '../../project/start.ts'
import { Fault } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { clip } from '../../wire/problem.ts'
import { addClusterFlag, addHostFlags, type HostFlags } from '../flags.ts'
import { parseInput, rawInput, readArgument, textOf } from '../input.ts'
import { interruption } from '../interrupt.ts'
import { showLog, startHost } from '../start.ts'
import { EXIT, note, print, reportFault } from '../terminal.ts'

interface Flags extends HostFlags {
  json?: boolean
}

export default (command: Command): void => {
  addClusterFlag(addHostFlags(command))
    .description('call one capability of a plugin, and print the result')
    .argument('<plugin>', 'a path, or a name in mortise.yaml')
    .argument('<capability>', 'its id, such as markdown.render')
    .argument('[input]', 'JSON (for an Extism plugin, any text), @FILE, or - for standard input')
    .option('--json', 'print { ok, value or fault, usage } on one line')
    .addHelpText('after', `\nExample:\n  mortise call plugins/markdown markdown.render '{"text": "# Hi"}'`)
    .action(async (plugin: string, capability: string, argument: string | undefined, flags: Flags) => {
      let started: Started | undefined
      try {
        const content = argument === undefined ? undefined : await readArgument(argument)
        started = await startHost(flags, [plugin], { onlyNeeded: true })
        const isRaw = started.named[0]?.kind === 'extism'
        const input = content === undefined ? undefined : (isRaw ? rawInput : parseInput)(argument as string, content)
        const outcome = await call(started, capability, input, flags)
        if (isRaw && outcome.ok && !flags.json) printRaw(outcome.value as Uint8Array | null)
        else report(outcome, flags)
      } catch (error) {
        if (!(error instanceof Fault)) throw error
        report({ ok: false, fault: error, usage: { fuel: 0, memory: 0, ms: 0 } }, flags)
      } finally {
        await started?.host.close()
      }
    })
}

function call({ host, named, remote, project }: Started, word: string, input: unknown, flags: Flags): Promise<Outcome> {
  const plugin = named[0]?.name ?? remote[0]
  const own = word.startsWith(`${plugin}/`) ? word.slice(plugin.length + 1) : word
  const aliases = host.kernel.plugins.get(plugin)?.release.package.aliases
  const id = `${plugin}/${aliases?.get(own) ?? own}`
  // A sync plugin holds the thread, so no handler would run. Without one, Ctrl-C still ends the process.
  const blocks = (flags.placement ? [flags] : (project?.plugins ?? [])).some(({ placement }) => placement === 'sync')
  return host.tryCall(id, input === undefined ? emptyInput(host.kernel.registry.find(id)) : input, {
    // Another node has limits of its own for the plugin, so the flags go with the call.
    limits: host.cluster && parseLimits({ fuel: flags.fuel, memory: flags.memory, timeout: flags.timeout }),
    signal: blocks ? undefined : interruption(),
    onProgress: (progress) => showLog({ plugin, level: 'info', message: `progress ${stringify(progress)}` }),
  })
}

/** Bytes that are not text go unchanged to a pipe or a file, and to a terminal as JSON. */
function printRaw(bytes: Uint8Array | null): void {
  if (!bytes?.length) return
  const text = textOf(bytes, { keepBom: true })
  if (text === undefined && !process.stdout.isTTY) process.stdout.write(bytes)
  else print(text ?? stringify(bytes))
}

function report(outcome: Outcome, { json }: Flags): void {
  if (!outcome.ok) process.exitCode = EXIT.fault
  if (json) print(stringify(outcome))
  else if (!outcome.ok) {
    const { fault } = outcome
    reportFault(fault)
    // The host's messages repeat their details. A plugin's own has its code only there.
    if (fault.code === 'failed' && fault.details !== undefined) note(clip(stringify(fault.details), 2000))
  } else if (typeof outcome.value === 'string') print(outcome.value)
  else print(stringify(outcome.value, 2))
}
