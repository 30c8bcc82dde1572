import { MAX_DEPTH } from './limits.ts'

/** The size of any value, even one that cannot cross. Counting stops soon after `maxItems`, so a cycle ends too. */
export function weigh(root: unknown, maxItems: number): { items: number; bytes: number } {
  const weight = { items: 0, bytes: 0 }
  const visit = (value: unknown, depth: number): void => {
    weight.items++
    if (typeof value === 'string' || value instanceof Uint8Array) weight.bytes += value.length
    else if (typeof value === 'object' && value !== null && depth < MAX_DEPTH && !ArrayBuffer.isView(value)) {
      for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
        if (weight.items > maxItems) return
        if (typeof key === 'string') weight.bytes += key.length
        visit((value as Record<string, unknown>)[key], depth + 1)
      }
    }
  }
  visit(root, 0)
  return weight
}
