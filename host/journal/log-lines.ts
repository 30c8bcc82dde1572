import { isUtf8 } from 'node:buffer'
import { closeSync, openSync, readSync } from 'node:fs'
import { Fault } from '../wire/fault.ts'
import { formatSize } from '../wire/units.ts'
import { damaged, MAX_LINE } from './log-format.ts'

const CHUNK = 64 * 1024
const NEWLINE = 0x0a

export interface Lines {
  lines: string[]
  /** The number of the first, from 1. */
  first: number
  /** Where in the file it begins. */
  offset: number
  /** It is the file's last line alone, and no newline ends it. */
  open: boolean
}

/** A file's lines, a chunk at a time. */
export function* linesOf(file: string): Generator<Lines> {
  const fd = reading(file, () => openSync(file, 'r'))
  let buffer = Buffer.allocUnsafe(CHUNK)
  let [held, offset, first] = [0, 0, 1]
  try {
    for (;;) {
      if (held > MAX_LINE) throw damaged(file, first, `it is longer than ${formatSize(MAX_LINE)}`)
      if (held === buffer.length) buffer = Buffer.concat([buffer], Math.min(2 * held, MAX_LINE + 1))
      const count = reading(file, () => readSync(fd, buffer, held, Math.min(CHUNK, buffer.length - held), null))
      if (count === 0) break
      const newline = buffer.subarray(held, held + count).lastIndexOf(NEWLINE)
      const end = held + newline
      held += count
      if (newline < 0) continue
      const lines = buffer.toString('utf8', 0, end).split('\n')
      const valid = isUtf8(buffer.subarray(0, end)) ? lines.length : countValid(buffer)
      yield { lines: valid < lines.length ? lines.slice(0, valid) : lines, first, offset, open: false }
      if (valid < lines.length) throw damaged(file, first + valid, 'it is not UTF-8')
      first += lines.length
      offset += end + 1
      held = buffer.copy(buffer, 0, end + 1, held)
    }
    if (held > 0) yield { lines: [buffer.toString('utf8', 0, held)], first, offset, open: true }
  } finally {
    closeSync(fd)
  }
}

/** The lines before the first that is not UTF-8. */
function countValid(buffer: Buffer): number {
  for (let count = 0, start = 0; ; count++) {
    const end = buffer.indexOf(NEWLINE, start)
    if (!isUtf8(buffer.subarray(start, end))) return count
    start = end + 1
  }
}

function reading<T>(file: string, work: () => T): T {
  try {
    return work()
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ENOENT') throw new Fault('not-found', `${file} does not exist. Check the path.`)
    throw new Fault('invalid-input', `${file} ${code === 'EISDIR' ? 'is a folder' : `cannot be read (${code})`}.`)
  }
}
