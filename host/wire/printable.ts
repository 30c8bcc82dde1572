/** Control characters, which start every terminal escape, and the marks that reorder or break a line. */
const UNPRINTABLE = /\r\n|[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu
const LAYOUT = new Map(Object.entries({ '\n': '\\n', '\r\n': '\\r\\n', '\t': '\\t' }))

/**
 * Text that a terminal shows and never obeys. It stays on one line, so that it cannot pass for a line of the host's,
 * unless `multiline` keeps its newlines and tabs.
 *
 * @example
 * printable('\x1b[2Jhi') // '\\u001b[2Jhi'
 */
export function printable(text: string, { multiline = false } = {}): string {
  return text.replace(UNPRINTABLE, (found) => {
    if (multiline && LAYOUT.has(found)) return found
    return LAYOUT.get(found) ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`
  })
}
