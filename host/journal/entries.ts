// What a recording holds. docs/replay.md describes each entry.
import type { CallKind } from '../kernel/calls/call.ts'
import type { Exit, GuestFault, Request } from '../sandbox/boundary.ts'
import type { MachineSettings } from '../sandbox/machine.ts'
import type { Encoded } from '../wire/codec.ts'
import type { FaultData } from '../wire/fault.ts'
import type { LogKind } from './log-format.ts'

export const LEVELS = ['everything', 'outcomes'] as const
export type Level = (typeof LEVELS)[number]

/** The fields in which spelling.ts writes one encoded value. */
export type Spelled<Key extends string> = { [K in Key]?: unknown } & { [K in `${Key}As`]?: 'json' } & {
  [K in `${Key}Exact`]?: Encoded
}

/** One life of a host. The numbers of releases, instances and calls hold within it. */
export interface Run {
  run: string
  startedAt: number
  host: string
  fuelRules: number
  level: Level
}

export interface PluginFacts {
  release: number
  plugin: string
  /** The name in its manifest. */
  package: string
  version: string
  /** A trusted plugin has none of the rest. */
  hash?: string
  grants?: readonly string[]
  config?: unknown
  limits?: { fuel: number; memory: number; timeout: number }
  settings?: MachineSettings
}

export interface Header extends Run {
  part: number
  /** Those that had been loaded when the first lines were written. */
  plugins: PluginFacts[]
}

export type PluginLine = PluginFacts & { type: 'plugin'; binary?: Uint8Array }

/** The first that a file has of an instance. One that began in an earlier part `continues`. */
export interface InstanceLine {
  type: 'instance'
  instance: number
  release: number
  continues?: boolean
  /** A `GuestState` but for its memories, which lie end to end in `memory`. */
  state?: { sizes: number[]; globals: number[][]; program: unknown; resets: boolean }
  memory?: Uint8Array
}

/** `id` names one call, delivery or phase in all its lines, and `parent` the one in whose course it came. */
interface Work {
  id: number
  parent?: number
  trace: string
  at: number
}

export interface EnterLine extends Work, Spelled<'input'>, Spelled<'meta'> {
  type: 'enter'
  instance: number
  plugin: string
  kind: CallKind
  name: string
  /** Only where they are not the plugin's own. */
  limits?: { fuel: number; memory: number }
}

export interface ResultFields extends Spelled<'value'>, Spelled<'details'> {
  fault?: Omit<GuestFault, 'details'>
}

export interface AskLine extends ResultFields, Spelled<'input'> {
  type: 'ask'
  id: number
  op: Request['op']
  name: string
  /** The one that was given or collected, or for `cancel` the one that was named. */
  ticket?: number
  fuel?: number
  stop?: boolean
}

export interface ExitLine extends ResultFields {
  type: 'exit'
  id: number
  end: Exit['end']
  crash?: FaultData
  fuel: number
  memory: number
  ms: number
}

/** A call as its caller saw it. It leaves out an input and a value that `enter` and `exit` have. */
export interface CallLine extends Work, Spelled<'input'>, Spelled<'value'> {
  type: 'call'
  capability: string
  caller: string
  ok: boolean
  fault?: FaultData
  fuel: number
  ms: number
}

export interface EventLine extends Spelled<'payload'> {
  type: 'event'
  event: string
  topic: string
  source: string
  trace: string
  at: number
}

export interface ContextLine extends Spelled<'value'> {
  type: 'context'
  section: string
  version: number
  writer: string
  at: number
}

export type Line =
  | (Run & { type: 'run' })
  | PluginLine
  | InstanceLine
  | { type: 'gone'; instance: number }
  | EnterLine
  | AskLine
  | ExitLine
  | CallLine
  | EventLine
  | ContextLine

const WORK = { id: 'number', trace: 'string', at: 'number' }

/** The fields without which an entry cannot be used. */
const REQUIRED = new Map(
  Object.entries<Record<string, string>>({
    run: { run: 'string', fuelRules: 'number' },
    plugin: { release: 'number', plugin: 'string' },
    instance: { instance: 'number', release: 'number' },
    gone: { instance: 'number' },
    enter: { ...WORK, instance: 'number', plugin: 'string', kind: 'string', name: 'string' },
    ask: { id: 'number', op: 'string', name: 'string' },
    exit: { id: 'number', end: 'string', fuel: 'number', memory: 'number', ms: 'number' },
    call: { ...WORK, capability: 'string', fuel: 'number', ms: 'number' },
    event: { event: 'string', topic: 'string', source: 'string', trace: 'string', at: 'number' },
    context: { section: 'string', at: 'number' },
  } satisfies Record<Line['type'], object>).map(([type, fields]) => [type, Object.entries(fields)]),
)

/** The fields that hold one of a few words, by the type of their entry. */
const CHOICES: Partial<Record<Line['type'], [key: string, words: string[]]>> = {
  enter: ['kind', ['call', 'event', 'lifecycle'] satisfies CallKind[]],
  ask: ['op', ['call', 'begin', 'next', 'cancel', 'emit', 'dispatch'] satisfies Request['op'][]],
  exit: ['end', ['returned', 'spent', 'stopped', 'fuel', 'memory', 'crashed'] satisfies Exit['end'][]],
}

export const JOURNAL: LogKind<Line> = {
  name: 'journal',
  version: 1,
  problemWith(line): string | undefined {
    const required = REQUIRED.get(line.type)
    if (!required) return `a journal has no entries of the type ${line.type.slice(0, 40)}`
    for (const [key, type] of required) if (typeof line[key as keyof Line] !== type) return `its ${key} is no ${type}`
    const [key, words] = CHOICES[line.type] ?? []
    if (words && !words.includes(line[key as keyof Line])) return `its ${key} is none of ${words.join(', ')}`
    const { fault, crash, limits } = line as Pick<ExitLine, 'fault' | 'crash'> & Pick<EnterLine, 'limits'>
    if (!isFaultIfAny(fault) || !isFaultIfAny(crash)) return 'its fault lacks a code or a message'
    const hasLimits = !limits || (typeof limits.fuel === 'number' && typeof limits.memory === 'number')
    return hasLimits ? undefined : 'its limits are not numbers'
  },
}

function isFaultIfAny(fault: { code: unknown; message: unknown } | undefined): boolean {
  return !fault || (typeof fault.code === 'string' && typeof fault.message === 'string')
}
