import { resolve } from 'node:path'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { PLACEMENTS, type Placement } from '../kernel/driver.ts'
import { DEFAULT_LIMITS, type Limits, parseLimit } from '../kernel/limits.ts'
import { parseGrant } from '../kernel/permission.ts'
import { Fault } from '../wire/fault.ts'
import { formatCount, formatDuration, formatSize } from '../wire/units.ts'

/** What the flags of {@link addHostFlags} come to. */
export interface HostFlags extends Partial<Pick<Limits, 'fuel' | 'memory' | 'timeout'>> {
  grant?: string[]
  mount?: [name: string, folder: string][]
  config?: [key: string, text: string][]
  placement?: Placement
  dataDir?: string
  project?: string | false
  record?: string
  nats?: string
}

/** A flag's parser, whose fault is wrong usage. */
export function flagValue<T>(read: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return read(text)
    } catch (error) {
      throw error instanceof Fault ? new InvalidArgumentError(error.message) : error
    }
  }
}

/** The same, for a flag that may be given several times. */
export function flagValues<T>(read: (text: string) => T): (text: string, before?: T[]) => T[] {
  return (text, before = []) => [...before, flagValue(read)(text)]
}

const limit = (name: keyof Limits): ((text: string) => number) => flagValue((text) => parseLimit(name, text))

function pair(text: string, example: string): [string, string] {
  const at = text.indexOf('=')
  if (at < 1) throw new InvalidArgumentError(`Write a name, = and a value, as in ${example}.`)
  return [text.slice(0, at), text.slice(at + 1)]
}

/** An unset shell variable must not come to mean the current folder. */
function path(text: string): string {
  if (!text) throw new InvalidArgumentError('A path cannot be empty. For the current folder, write a dot.')
  return text
}

function grant(words: string): string {
  if (words !== 'all') parseGrant(words)
  return words
}

function mount(text: string): [string, string] {
  const [name, folder] = pair(text, 'workspace=.')
  return [name, resolve(path(folder))]
}

const setting = (text: string): [string, string] => pair(text, 'units=metric')

export function addProjectFlag(command: Command): Command {
  return command.option('--project <file>', 'the project file (default: ./mortise.yaml, if there is one)', path)
}

export function addClusterFlag(command: Command): Command {
  return command.option('--nats <url>', 'join the cluster on these NATS servers, as in nats://a:4222,nats://b:4222')
}

export function addGrantFlag(command: Command): Command {
  const help = 'allow what is declared, as in net:example.com, or all (repeatable)'
  return command.option('--grant <grant>', help, flagValues(grant))
}

/**
 * Adds the flags that every command that runs plugins takes. Pass what they come to on to `startHost`.
 *
 * @example
 * addHostFlags(command.argument('[plugin...]')).action(async (names, flags) => serve(await startHost(flags, names)))
 */
export function addHostFlags(command: Command): Command {
  const { fuel, memory, timeout } = DEFAULT_LIMITS
  return addGrantFlag(addProjectFlag(command))
    .option('--fuel <n>', `fuel for a call, about one an instruction (default: ${formatCount(fuel)})`, limit('fuel'))
    .option('--memory <size>', `memory for an instance (default: ${formatSize(memory)})`, limit('memory'))
    .option('--timeout <time>', `time for a call (default: ${formatDuration(timeout)})`, limit('timeout'))
    .option('--mount <name=dir>', 'give a folder a name for fs: grants (repeatable)', flagValues(mount))
    .option('--config <key=value>', 'set configuration, as JSON or plain text (repeatable)', flagValues(setting))
    .addOption(new Option('--placement <placement>', 'where plugins run').choices(PLACEMENTS))
    .option('--data-dir <dir>', 'where plugins keep their data', path)
    .option('--record <file>', 'keep a journal, for mortise replay', path)
}
