import { createHost } from 'mortise'
import { afterAll, expect, test } from 'vitest'

const host = await createHost()
await host.load('plugins/markdown')
await host.load('plugins/grep')
afterAll(() => host.close())

test.each([
  ['# Hi', '<h1>Hi</h1>\n'],
  ['\ufeff# Hi\r\n', '<h1>Hi</h1>\n'],
  ['~~old~~', '<p><del>old</del></p>\n'],
  ['[a](https://example.com/a:b) [b](b/c:d)', '<p><a href="https://example.com/a:b">a</a> <a href="b/c:d">b</a></p>\n'],
  ['[a](JavaScript:alert(1)) [b](java&#9;script:x)', '<p><a href="">a</a> <a href="">b</a></p>\n'],
  ['a <img onerror=x>', '<p>a &lt;img onerror=x&gt;</p>\n'],
  ['<script>x</script>', '<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>\n'],
])('markdown renders %j', async (text, html) => {
  expect(await host.call('markdown.render', { text })).toBe(html)
})

test.each(['>', '*a ', '![', '- '])('markdown survives %j nested 20,000 deep', async (opener) => {
  expect(await host.call('markdown.render', { text: `${opener.repeat(20_000)}end` })).toContain('end')
})

const text = 'one\r\nTwo\nthree (3)\n'

test.each([
  [{ pattern: 'e$' }, [1], false],
  [{ pattern: '^t', ignoreCase: true }, [2, 3], false],
  [{ pattern: '(3)', literal: true }, [3], false],
  [{ pattern: 'o', invert: true }, [3], false],
  [{ pattern: '', limit: 2 }, [1, 2], true],
  [{ pattern: `${'('.repeat(120)}one${')+'.repeat(120)}` }, [1], false],
])('grep finds %j', async (query, lines, truncated) => {
  const matches = lines.map((line) => ({ line, text: text.split(/\r?\n/)[line - 1] }))
  expect(await host.call('grep.search', { ...query, text })).toEqual({ matches, truncated })
})

test('grep is not slowed by a pattern that backtracking engines choke on', async () => {
  const input = { pattern: '^(a+)+$', text: `${'a'.repeat(100_000)}!` }
  expect(await host.call('grep.search', input, { limits: { fuel: 1e8 } })).toEqual({ matches: [], truncated: false })
})

test.each(['(', '('.repeat(10_000) + ')'.repeat(10_000)])('grep explains bad pattern %#', async (pattern) => {
  await expect(host.call('grep.search', { pattern, text })).rejects.toMatchObject({ details: { code: 'bad-pattern' } })
})
