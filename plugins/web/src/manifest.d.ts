// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type FetchInput = {
  url: string
}

export type FetchOutput = string

export interface Provided {
  /** Fetches a URL with GET, and gives its text. HTML is reduced to its words and links */
  'web.fetch': { input: FetchInput; output: FetchOutput }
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
    web: Manifest
  }
}
