import fc from 'fast-check'
import { narrow } from '../../host/wire/limits.ts'

export const hex = (text) => new Uint8Array(Buffer.from(text.replace(/[ -]/g, ''), 'hex'))
export const nested = (levels) => (levels ? [nested(levels - 1)] : 0)

const text = fc.string({ unit: 'binary', maxLength: 90, size: 'max' })
const key = fc.oneof(text, fc.constantFrom('__proto__', 'constructor', 'toJSON', '$bytes', '$$int', '$date', '7'))

/** Any value that can cross. */
export const anyValue = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, false),
    fc.double(),
    fc.maxSafeInteger(),
    fc.bigInt(-(2n ** 63n), 2n ** 64n - 1n).map(narrow),
    text,
    fc.uint8Array(),
    fc.date({ noInvalidDate: true }),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  ),
})).value
