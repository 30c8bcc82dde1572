// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type SaveInput = {
  title: string
  text: string
}

export type SaveOutput = unknown

export type SearchInput = {
  query: string
  limit?: number
}

export type SearchOutput = unknown

export type ForgetInput = {
  title: string
}

export type ForgetOutput = unknown

export interface Provided {
  /** Remembers something for later sessions, in place of any memory with the same title */
  'memory.save': { input: SaveInput; output: SaveOutput }
  /** Recalls what earlier sessions saved that has every one of some words. An empty query matches all */
  'memory.search': { input: SearchInput; output: SearchOutput }
  /** Deletes one memory */
  'memory.forget': { input: ForgetInput; output: ForgetOutput }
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
    memory: Manifest
  }
}
