import { bytesOf } from './text.ts'

/** `structuredClone`, without transfers. */
export function structuredClone(root: unknown): unknown {
  const copies = new Map<object, object>()
  const clone = (value: unknown): unknown => {
    if (typeof value === 'function' || typeof value === 'symbol' || value instanceof Promise) {
      throw new DOMException(`${String(value)} could not be cloned`, 'DataCloneError')
    }
    if (typeof value !== 'object' || value === null) return value
    if (copies.has(value)) return copies.get(value)
    const copy = shell(value)
    copies.set(value, copy)
    if (value instanceof Map) for (const [key, item] of value) (copy as typeof value).set(clone(key), clone(item))
    else if (value instanceof Set) for (const item of value) (copy as typeof value).add(clone(item))
    else if (!ArrayBuffer.isView(value)) {
      for (const [key, item] of Object.entries(value)) {
        Object.defineProperty(copy, key, { value: clone(item), configurable: true, enumerable: true, writable: true })
      }
    }
    return copy
  }
  return clone(root)
}

/** A value of the same kind, without what it contains. */
function shell(value: object): object {
  if (Array.isArray(value)) return new Array(value.length)
  if (value instanceof Map) return new Map()
  if (value instanceof Set) return new Set()
  if (value instanceof Date) return new Date(value)
  if (value instanceof RegExp) return new RegExp(value)
  if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name, stack: value.stack })
  if (value instanceof ArrayBuffer) return value.slice(0)
  if (ArrayBuffer.isView(value)) return Reflect.construct(value.constructor, [bytesOf(value).slice().buffer])
  return {}
}
