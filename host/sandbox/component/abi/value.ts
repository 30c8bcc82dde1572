import { isNullable, type Shape } from './shape.ts'

/** A value of a variant or a result, or of an option of an option. `val` is left out when the case has no payload. */
export interface Tagged {
  tag: string
  val?: unknown
}

/** The index of the case that a value is, or undefined if it is none of them. */
export function caseOf(shape: Shape, value: unknown): number | undefined {
  if (shape.kind === 'option' && (value === null || value === undefined)) return 0
  if (isNullable(shape)) return 1
  return shape.indexes.get((shape.kind === 'enum' ? value : (value as Tagged | undefined)?.tag) as string)
}

export function payloadOf(shape: Shape, value: unknown): unknown {
  return isNullable(shape) ? value : (value as Tagged).val
}

/** A field may be named `constructor`, and may be left out, so only an object's own properties count. */
export function fieldOf({ kind, names }: Shape, value: unknown, index: number): unknown {
  if (kind === 'tuple') return (value as unknown[])[index]
  return Object.hasOwn(value as object, names[index]) ? (value as Record<string, unknown>)[names[index]] : undefined
}
