// Generated from the manifest by mortise build. Edit the manifest instead.
// biome-ignore-all format: generated

export type Config = unknown

export type SaveInput = {
  title: string
  text: string
}

export type SaveOutput = {
  /** There was no note with this title */
  created: boolean
}

export type GetInput = {
  title: string
}

export type GetOutput = {
  title: string
  text: string
  /** Milliseconds since 1970 */
  saved: number
}

export type ListInput = unknown

export type ListOutput = string[]

export type SearchInput = {
  query: string
  /** 10 if left out */
  limit?: number
}

export type SearchOutput = SearchOutputItem[]

export type SearchOutputItem = {
  title: string
  text: string
  /** Milliseconds since 1970 */
  saved: number
}

export type DeleteInput = {
  title: string
}

export type DeleteOutput = null

export interface Provided {
  /** Saves a note, in place of any with the same title */
  'notes.save': { input: SaveInput; output: SaveOutput }
  /** Reads one note */
  'notes.get': { input: GetInput; output: GetOutput }
  /** Lists the titles of all notes */
  'notes.list': { input: ListInput; output: ListOutput }
  /** Finds the notes that have every one of some words in their title or text, in any letter case */
  'notes.search': { input: SearchInput; output: SearchOutput }
  /** Deletes a note */
  'notes.delete': { input: DeleteInput; output: DeleteOutput }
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
    notes: Manifest
  }
}
