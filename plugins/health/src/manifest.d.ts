// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = {
  everyMs: number
  /** Failing checks in a row that lead to a restart */
  strikes: number
  /** Fewer calls between two checks prove nothing */
  minCalls: number
  /** The share of calls that must end in faults. Above 1, only a failed health check counts */
  faultRate: number
}

export type CheckInput = unknown

export type CheckOutput = {
  failing: string[]
  restarted: string[]
}

export interface Provided {
  /** Checks every plugin now, as the timer does */
  'health.check': { input: CheckInput; output: CheckOutput }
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
    health: Manifest
  }
}
