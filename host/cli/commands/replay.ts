import { type Command, InvalidArgumentError, Option } from 'commander'
import { LogReader } from '../../journal/log.ts'
import { PLACEMENTS, type Placement } from '../../kernel/driver.ts'
import { Fault } from '../../wire/fault.ts'
import { flagValues } from '../flags.ts'
import { UsageError } from '../terminal.ts'

export interface ReplayFlags {
  with?: string[]
  faults?: boolean
  show?: boolean
  until?: number
  trace?: string
  export?: string
  placement?: Placement
  json?: boolean
}

/** Prints what it finds, and sets the exit status. */
export type Replayer = (file: string, flags: ReplayFlags) => Promise<void>

/** By the kind of log, which is the `mortise` field of its header. */
const REPLAYERS: Record<string, () => Promise<Replayer>> = {
  journal: async () => (await import('../replay-journal.ts')).replayJournal,
  session: async () => (await import('../agent/replay.ts')).replay,
}

function entryNumber(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Write the number of an entry, from 1 up.')
  return Number(text)
}

export default (command: Command): void => {
  const reading = ['with', 'export', 'placement']
  command
    .description('run a recording again, and check that it goes the same way')
    .argument('<file>', "a journal, as --record writes it, or the file of an agent's session")
    .option('--with <plugin>', 'try a new build on it, as PATH or NAME=PATH (repeatable)', flagValues(String))
    .addOption(new Option('--faults', 'list what failed, and run nothing').conflicts([...reading, 'show']))
    .addOption(new Option('--show', 'draw the calls and events, and run nothing').conflicts(reading))
    .option('--until <n>', 'stop at this entry', entryNumber)
    .option('--trace <id>', 'with --show, --faults or --export: only this trace')
    .addOption(new Option('--export <file>', 'write one file that reproduces the trace').conflicts(['with', 'until']))
    .addOption(new Option('--placement <placement>', 'where plugins run (default: sync)').choices(PLACEMENTS))
    .option('--json', 'print the findings as JSON')
    .addHelpText('after', '\nExample:\n  mortise replay run.jsonl --with plugins/weather')
    .action(async (file: string, flags: ReplayFlags) => {
      if (flags.export !== undefined && !flags.trace) {
        throw new UsageError('--export needs --trace. --faults and --show list the traces.')
      }
      const kind = new LogReader(file).header.mortise
      if (!Object.hasOwn(REPLAYERS, kind)) {
        throw new Fault('invalid-input', `${file} is a ${kind.slice(0, 40)}, which this Mortise cannot replay.`)
      }
      await (await REPLAYERS[kind]())(file, flags)
    })
}
