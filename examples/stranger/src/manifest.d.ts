// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type WorkInput = string

export type WorkOutput = unknown

export type SnoopInput = unknown

export type SnoopOutput = unknown

export type SpinInput = unknown

export type SpinOutput = unknown

export type HogInput = unknown

export type HogOutput = unknown

export interface Provided {
  'stranger.work': { input: WorkInput; output: WorkOutput }
  'stranger.snoop': { input: SnoopInput; output: SnoopOutput }
  'stranger.spin': { input: SpinInput; output: SpinOutput }
  'stranger.hog': { input: HogInput; output: HogOutput }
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
    stranger: Manifest
  }
}
