import { randomInt } from 'node:crypto'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { Campaign } from '../../fuzz/campaign.ts'
import { KINDS, type Kind } from '../../fuzz/isolation/kinds.ts'
import { parseCount, parseDuration } from '../../wire/units.ts'
import { addHostFlags, flagValue, flagValues, type HostFlags } from '../flags.ts'
import { interruption } from '../interrupt.ts'
import { UsageError } from '../terminal.ts'

export interface FuzzFlags extends HostFlags {
  isolation?: boolean
  seed?: number
  runs?: number
  time?: number
  out?: string
  only?: Kind[]
  from?: number
  json?: boolean
}

const DEFAULT_TIME_MS = 30_000
/** Room to end the run that is under way, and to report. */
const GRACE_MS = 10_000
/** The flags of other commands that would let made-up input at the user's own files. */
const WITHHELD = ['mount', 'dataDir', 'record']
const FOR_PLUGINS = ['project', 'fuel', 'memory', 'timeout', 'grant', 'config', 'placement', 'out']

const within = (parse: (text: string) => number, least: number, most = Infinity): ((text: string) => number) =>
  flagValue((text) => {
    const amount = parse(text)
    if (amount < least) throw new InvalidArgumentError(`It must be at least ${least}.`)
    if (amount > most) throw new InvalidArgumentError(`It must be at most ${most}.`)
    return amount
  })

function kind(name: string): Kind {
  if (!KINDS.includes(name as Kind)) throw new InvalidArgumentError(`The kinds are ${KINDS.join(', ')}.`)
  return name as Kind
}

export default (command: Command): void => {
  const word = within(parseCount, 0, 2 ** 32 - 1)
  command
    .description("search a plugin for bugs, or test Mortise's own isolation")
    .argument('[plugin]', 'a path, or a name in mortise.yaml')
    .option('--seed <n>', 'make the same choices as an earlier search (default: a new one)', word)
    .option('--runs <n>', 'stop after this many runs', within(parseCount, 1))
    .option('--time <time>', 'stop after this long (default: 30s, unless --runs is given)', within(parseDuration, 1))
    .option('--json', 'print the report as JSON')
    .option('--out <dir>', 'where the journals of findings go (default: .mortise/fuzz)')
    .addOption(new Option('--isolation', 'test Mortise itself, on guests that it makes').conflicts(FOR_PLUGINS))
    .option('--only <kind>', `with --isolation: ${KINDS.join(', ')} (repeatable)`, flagValues(kind))
    .option('--from <n>', 'with --isolation: the number of the first case', word)
  for (const option of addHostFlags(command).options) option.hideHelp(WITHHELD.includes(option.attributeName()))
  command
    .addHelpText(
      'after',
      '\nExamples:\n  mortise fuzz plugins/markdown --time 1m\n  mortise fuzz --isolation --runs 100000',
    )
    .action(async (plugin: string | undefined, flags: FuzzFlags) => {
      if (WITHHELD.some((name) => name in flags)) {
        throw new UsageError('fuzz takes no --mount, --data-dir or --record. Each run has empty folders of its own.')
      }
      if (!plugin === !flags.isolation) throw new UsageError('Name a plugin, or give --isolation, but not both.')
      if (plugin && (flags.only || flags.from !== undefined))
        throw new UsageError('--only and --from go with --isolation.')
      const { seed = randomInt(2 ** 32), runs = Infinity, time = flags.runs ? Infinity : DEFAULT_TIME_MS } = flags
      const campaign: Campaign = { seed, runs, time, signal: interruption(GRACE_MS) }
      if (plugin) await (await import('../fuzz-plugin.ts')).searchPlugin(plugin, campaign, flags)
      else await (await import('../fuzz-isolation.ts')).searchIsolation(campaign, flags)
    })
}
