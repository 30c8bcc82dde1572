// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = { [key: string]: unknown }

export type EchoInput = unknown

export type EchoOutput = unknown

export type CountInput = unknown

export type CountOutput = unknown

export type CallInput = unknown

export type CallOutput = unknown

export type ParallelInput = unknown

export type ParallelOutput = unknown

export type RepeatInput = unknown

export type RepeatOutput = unknown

export type EmitInput = unknown

export type EmitOutput = unknown

export type DispatchInput = unknown

export type DispatchOutput = unknown

export type FailInput = unknown

export type FailOutput = unknown

export type PanicInput = unknown

export type PanicOutput = unknown

export type SpinInput = unknown

export type SpinOutput = unknown

export type HogInput = unknown

export type HogOutput = unknown

export type RandomInput = unknown

export type RandomOutput = unknown

export type ConfigInput = unknown

export type ConfigOutput = unknown

export type SeenInput = unknown

export type SeenOutput = unknown

export interface Provided {
  'probe.echo': { input: EchoInput; output: EchoOutput }
  'probe.count': { input: CountInput; output: CountOutput }
  'probe.call': { input: CallInput; output: CallOutput }
  'probe.parallel': { input: ParallelInput; output: ParallelOutput }
  'probe.repeat': { input: RepeatInput; output: RepeatOutput }
  'probe.emit': { input: EmitInput; output: EmitOutput }
  'probe.dispatch': { input: DispatchInput; output: DispatchOutput }
  'probe.fail': { input: FailInput; output: FailOutput }
  'probe.panic': { input: PanicInput; output: PanicOutput }
  'probe.spin': { input: SpinInput; output: SpinOutput }
  'probe.hog': { input: HogInput; output: HogOutput }
  'probe.random': { input: RandomInput; output: RandomOutput }
  'probe.config': { input: ConfigInput; output: ConfigOutput }
  'probe.seen': { input: SeenInput; output: SeenOutput }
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
    probe: Manifest
  }
}
