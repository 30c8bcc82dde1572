import { Fault } from '../../wire/fault.ts'
import { parseDuration, parseSize } from '../../wire/units.ts'
import { LEVELS, type Level } from '../entries.ts'

/**
 * What to record, and where.
 *
 * @example
 * await createHost({ record: 'run.jsonl' })
 * await createHost({ dataDir: '.mortise', record: { level: 'outcomes', keep: '30d' } })
 */
export interface RecordOptions {
  /** Without one the recording is automatic: it goes in `journals` in the data folder, and old ones are deleted. */
  file?: string
  level?: Level
  /** The size after which the next part begins. */
  segment?: number | string
  /** How long automatic recordings are kept. */
  keep?: number | string
  /** The most that automatic recordings take together. */
  maxSize?: number | string
}

/** A part of this size replays in seconds, a week spans any weekend, and a gigabyte is little on a server's disk. */
const DEFAULTS = { segment: '64MiB', keep: '7d', maxSize: '1GiB' }

export interface RecordSettings {
  file: string | undefined
  level: Level
  segment: number
  keep: number
  maxSize: number
}

export function settingsOf(record: true | string | RecordOptions): RecordSettings {
  const given = typeof record === 'object' ? record : { file: record === true ? undefined : record }
  const { file, level = 'everything' } = given
  if (!LEVELS.includes(level)) {
    throw new Fault('invalid-input', `${level} is not a level of recording. Choose ${LEVELS.join(' or ')}.`)
  }
  if (file !== undefined && !(typeof file === 'string' && file)) {
    throw new Fault('invalid-input', 'record takes the path of a file, true, or options such as { file, level }.')
  }
  return {
    file,
    level,
    segment: Math.max(1, parseSize(given.segment ?? DEFAULTS.segment)),
    keep: parseDuration(given.keep ?? DEFAULTS.keep),
    maxSize: parseSize(given.maxSize ?? DEFAULTS.maxSize),
  }
}
