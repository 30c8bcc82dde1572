// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type AgentStepInput = {
  session: string
  step: number
  last: AgentStepInputLast
  tokens: number
  window: number
  finish?: AgentStepInputFinish
}

export type AgentStepInputLast = 'user' | 'assistant' | 'tool'

export type AgentStepInputFinish = 'stop' | 'tools' | 'length' | 'filtered'

export type AgentStepOutput = {
  done: boolean
}

export interface Provided {
  /** Takes one step in a session */
  'agent.step': { input: AgentStepInput; output: AgentStepOutput }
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
    loop: Manifest
  }
}
