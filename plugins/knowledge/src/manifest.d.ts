// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = {
  extensions: string[]
  /** The most text to search. More needs higher limits on fuel and memory */
  maxBytes: number
}

export type SearchInput = {
  query: string
  /** 5 if left out */
  limit?: number
}

export type SearchOutput = {
  passages: SearchOutputPassagesItem[]
  /** Files that are past maxBytes or could not be read */
  skipped: number
}

export type SearchOutputPassagesItem = {
  /** From the top of the folder */
  path: string
  /** Where the passage starts, counted from 1 */
  line: number
  text: string
  score: number
}

export interface Provided {
  /** Finds the passages that best match some words, best first */
  'knowledge.search': { input: SearchInput; output: SearchOutput }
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
    knowledge: Manifest
  }
}
