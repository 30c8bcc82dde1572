// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = {
  units: ConfigUnits
  url: string
}

export type ConfigUnits = 'metric' | 'imperial'

export type CurrentInput = {
  /** Such as Paris, or Paris,FR */
  city: string
}

export type CurrentOutput = {
  city: string
  summary: string
  /** °C in metric units and °F in imperial */
  temperature: number
  /** Percent */
  humidity: number
  /** m/s in metric units and mph in imperial */
  windSpeed: number
  units: CurrentOutputUnits
}

export type CurrentOutputUnits = 'metric' | 'imperial'

export interface Provided {
  /** Gives the weather in a city now */
  'weather.current': { input: CurrentInput; output: CurrentOutput }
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
    weather: Manifest
  }
}
