// Of the engines that Mortise runs on, Node 20 to 24 lack Uint8Array's own base64, and browsers lack Buffer.
// All have atob and btoa.

/** The bytes given to one call of String.fromCharCode, which takes them as arguments. A multiple of three. */
const CHUNK = 3 * 4096

/** Up to this many characters, the engine's own decoder takes longer to begin than a loop takes to end. */
const SHORT = 128

const { fromBase64: native } = Uint8Array as { fromBase64?(text: string): Uint8Array }

export function toBase64(bytes: Uint8Array): string {
  const own = (bytes as { toBase64?(): string }).toBase64?.()
  if (own !== undefined) return own
  let text = ''
  for (let at = 0; at < bytes.length; at += CHUNK) {
    text += btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + CHUNK)))
  }
  return text
}

/** The bytes that `text` spells, or undefined if it is not base64. Padding is optional, and line breaks are ignored. */
export function fromBase64(text: string): Uint8Array | undefined {
  let binary: string
  try {
    if (native && text.length > SHORT) return native(text)
    binary = atob(text)
  } catch {
    return undefined
  }
  const bytes = new Uint8Array(binary.length)
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index)
  return bytes
}
