import { expect, test } from 'vitest'
import { printable } from '../../host/wire/printable.ts'

test.each([
  ['an escape', '\x1b[2J', '\\u001b[2J'],
  ['an escape of one byte', '\x9b2J', '\\u009b2J'],
  ['a return to the start of the line', 'bad\rgood', 'bad\\u000dgood'],
  ['a bidi override', 'a\u202eb\u2066', 'a\\u202eb\\u2066'],
  ['other scripts and emoji', 'שלום 日本 👩‍💻', 'שלום 日本 👩‍💻'],
])('%s', (_, text, shown) => {
  expect(printable(text)).toBe(shown)
  expect(printable(text, { multiline: true })).toBe(shown)
})

test('newlines and tabs are kept only on request', () => {
  expect(printable('a\tb\r\nc\n')).toBe('a\\tb\\r\\nc\\n')
  expect(printable('a\tb\r\nc\n', { multiline: true })).toBe('a\tb\r\nc\n')
})
