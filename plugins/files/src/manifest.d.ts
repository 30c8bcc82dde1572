// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type ReadInput = {
  /** Relative to the workspace */
  path: string
  /** The first line to read, from 1 */
  line?: number
  /** How many lines */
  lines?: number
}

export type ReadOutput = string

export type ListInput = {
  /** Relative to the workspace */
  path?: string
  /** With all that is under it, but for .git and node_modules */
  recursive?: boolean
}

export type ListOutput = string

export type SearchInput = {
  pattern: string
  /** Relative to the workspace */
  path?: string
  /** Only files whose names end in this, such as .ts */
  suffix?: string
  ignoreCase?: boolean
}

export type SearchOutput = string

export type WriteInput = {
  /** Relative to the workspace */
  path: string
  content: string
}

export type WriteOutput = string

export type EditInput = {
  /** Relative to the workspace */
  path: string
  old: string
  new: string
  all?: boolean
}

export type EditOutput = string

export interface Provided {
  /** Reads a text file, up to about 8,000 characters at a time */
  'files.read': { input: ReadInput; output: ReadOutput }
  /** Lists a folder. The name of a folder ends in a slash */
  'files.list': { input: ListInput; output: ListOutput }
  /** Finds the lines that match a JavaScript regular expression, in a file or all under a folder */
  'files.search': { input: SearchInput; output: SearchOutput }
  /** Makes a file and its folders, or replaces all that it holds */
  'files.write': { input: WriteInput; output: WriteOutput }
  /** Replaces exact text in a file. The text must occur once, unless all is set */
  'files.edit': { input: EditInput; output: EditOutput }
}

export interface Manifest {
  capabilities: Provided
  config: Config
}

declare module 'mortise' {
  interface Capabilities extends Provided {}
}

declare module 'mortise/sdk' {
  interface Capabilities extends Provided {}
  interface Manifests {
    files: Manifest
  }
}
