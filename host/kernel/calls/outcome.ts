import type { Fault } from '../../wire/fault.ts'

/**
 * The types of your capabilities, for `host.call`. `mortise build` writes them from a manifest.
 *
 * @example
 * declare module 'mortise' {
 *   interface Capabilities { 'markdown.render': { input: { text: string }; output: string } }
 * }
 */
// biome-ignore lint/suspicious/noEmptyInterface: its users fill it
export interface Capabilities {}

type Part<Id, Name extends string> = Id extends keyof Capabilities
  ? Capabilities[Id] extends Record<Name, infer Type>
    ? Type
    : unknown
  : unknown

export type InputOf<Id> = Part<Id, 'input'>
export type OutputOf<Id> = Part<Id, 'output'>

export interface Usage {
  fuel: number
  /** The size of the instance's memories and tables, in bytes. */
  memory: number
  ms: number
}

/** What `tryCall` gives. Its fuel includes that of the plugins that were called on the way. */
export type Outcome<T = unknown> = ({ ok: true; value: T } | { ok: false; fault: Fault }) & { usage: Usage }
