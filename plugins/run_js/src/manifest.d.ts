// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type RunJsInput = {
  code: string
}

export type RunJsOutput = string

export interface Provided {
  /** Runs a JavaScript script, and gives what it logs and the value of its last expression. It may use await. Each run starts afresh, with no files, network or imports, and with limited computing time and memory. */
  'run_js': { input: RunJsInput; output: RunJsOutput }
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
    run_js: Manifest
  }
}
