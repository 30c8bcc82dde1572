// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = {
  /** What the loop asks for in each step, as [id, input] */
  requests?: unknown[]
}

export type AgentStepInput = unknown

export type AgentStepOutput = unknown

export type ModelChatInput = unknown

export type ModelChatOutput = unknown

export type PolicyCheckInput = unknown

export type PolicyCheckOutput = unknown

export type SessionSayInput = unknown

export type SessionSayOutput = unknown

export type MemorySearchInput = unknown

export type MemorySearchOutput = unknown

export interface Provided {
  'agent.step': { input: AgentStepInput; output: AgentStepOutput }
  'model.chat': { input: ModelChatInput; output: ModelChatOutput }
  'policy.check': { input: PolicyCheckInput; output: PolicyCheckOutput }
  'session.say': { input: SessionSayInput; output: SessionSayOutput }
  'memory.search': { input: MemorySearchInput; output: MemorySearchOutput }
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
    understudy: Manifest
  }
}
