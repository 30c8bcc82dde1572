import { bytesOfKey, type Commit } from '../../services/kv/store.ts'
import { Fault } from '../../wire/fault.ts'
import { formatSize } from '../../wire/units.ts'

/** The version of how these stores lay out their keys. Data in another layout is never read as this one. */
export const LAYOUT = 1

/** Every key that `judge` will ask about, for a store that has to read them beforehand. */
export const keysOf = ({ checks, writes }: Commit): string[] => [
  ...new Set([...checks.map(({ key }) => key), ...writes.keys()]),
]

/** What a platform can hold in one entry, with its key. */
export function checkEntries({ writes }: Commit, most: number, platform: string): void {
  for (const [key, value] of writes) {
    if (!value || bytesOfKey(key) + value.length <= most) continue
    throw new Fault('too-large', `In ${platform}, a key and its value may take ${formatSize(most)}. Split the value.`)
  }
}
