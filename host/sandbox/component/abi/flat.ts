import type { CoreType } from './shape.ts'

export type CoreValue = number | bigint

const bits = new DataView(new ArrayBuffer(8))

/** The cases of a variant share core values, so one may travel as the bits of another type. */
export function recast(value: CoreValue, from: CoreType, to: CoreType): CoreValue {
  if (from === to) return value
  bits.setUint32(4, 0)
  if (from === 'i32') bits.setInt32(0, value as number, true)
  else if (from === 'f32') bits.setFloat32(0, value as number, true)
  else if (from === 'f64') bits.setFloat64(0, value as number, true)
  else bits.setBigInt64(0, value as bigint, true)
  if (to === 'i32') return bits.getInt32(0, true)
  if (to === 'f32') return bits.getFloat32(0, true)
  return to === 'f64' ? bits.getFloat64(0, true) : bits.getBigInt64(0, true)
}
