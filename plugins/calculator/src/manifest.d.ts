// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type EvaluateInput = {
  /** Such as 2 * (3 + sqrt(16)) */
  expression: string
}

export type EvaluateOutput = {
  result: number
}

export interface Provided {
  /** Evaluates an expression in floating point. It has + - * / % ^, brackets, pi, e, and the functions abs, sqrt, exp, ln, log10, log2, sin, cos, tan, asin, acos, atan (in radians), floor, ceil, round, min and max. */
  'calculator.evaluate': { input: EvaluateInput; output: EvaluateOutput }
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
    calculator: Manifest
  }
}
