const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'))
const random = new Uint8Array(15 * 64)

let used = random.length
let prefix = ''
let count = 0

/** 32 hex digits, which is a W3C trace id. Its length never changes, so neither does the fuel to read it. */
export function newId(): string {
  if (count === 0) {
    if (used === random.length) crypto.getRandomValues(random)
    used = (used % random.length) + 15
    prefix = Array.from(random.subarray(used - 15, used), (byte) => HEX[byte]).join('')
  }
  const id = prefix + HEX[count]
  count = (count + 1) & 255
  return id
}
