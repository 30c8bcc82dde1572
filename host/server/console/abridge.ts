import type { Json } from '../../wire/json.ts'
import { clip } from '../../wire/problem.ts'
import { formatSize } from '../../wire/units.ts'

/** What an item costs beside its text, so that a list of empty ones ends too. */
const PER_ITEM = 8
const MAX_DEPTH = 16

/** A copy of the start of a text. A slice would keep the whole of it alive. */
export const excerpt = (text: string, length: number): string => structuredClone(clip(text, length))

/** A copy of any value for a person to read, in about `room` characters. An ellipsis stands for the rest. */
export function abridge(whole: unknown, room: number): Json {
  const cut = (text: string, most = room): string => {
    room -= Math.min(text.length, most)
    return excerpt(text, Math.max(most, 40))
  }
  const visit = (value: unknown, depth: number): Json => {
    room -= PER_ITEM
    if (typeof value === 'number' || typeof value === 'boolean' || value == null) return value ?? null
    // Half, so that one long text leaves room for what follows it.
    if (typeof value !== 'object') return cut(String(value), room / 2)
    if (value instanceof Date) return value.toJSON()
    if (ArrayBuffer.isView(value)) return `${formatSize(value.byteLength)} of bytes`
    if (depth > MAX_DEPTH) return '…'
    const isList = Array.isArray(value)
    const pairs: [string, Json][] = []
    for (const key of isList ? value.keys() : Object.keys(value)) {
      const isFull = room <= 0
      pairs.push(isFull ? ['…', '…'] : [isList ? '' : cut(`${key}`, 100), visit(Reflect.get(value, key), depth + 1)])
      if (isFull) break
    }
    return isList ? pairs.map(([, item]) => item) : Object.fromEntries(pairs)
  }
  return visit(whole, 0)
}
