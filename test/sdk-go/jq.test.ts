import { expect, test } from 'vitest'
import { sharedHost } from './host.ts'

const host = await sharedHost({ onLog() {} })
await host.load('plugins/jq')

const items = [
  { name: 'nail', price: 0.5 },
  { name: 'saw', price: 20 },
]

test.each([
  ['a filter', { query: '.[] | select(.price < 10) | .name', input: items }, ['nail']],
  ['no output', { query: 'empty' }, []],
  ['no input', { query: '.' }, [null]],
  ['variables', { query: '$a + $b', variables: { a: 1, $b: 2.5 } }, [3.5]],
  ['the same program with other variables', { query: '$a + $b', variables: { a: 1, A: 0, b: 1 } }, [2]],
  ['wide integers', { query: '., . + 1', input: 2n ** 63n }, [2n ** 63n, 2n ** 63n + 1n]],
  ['integers past 64 bits', { query: '100000000000000000000, ("1.5" | fromjson)' }, [1e20, 1.5]],
  ['bytes and dates', { query: '.[]', input: [Uint8Array.of(1), new Date(0)] }, ['AQ==', '1970-01-01T00:00:00Z']],
  ['text that is not UTF-8', { query: '"/w==" | @base64d' }, ['\ufffd']],
  ['regular expressions', { query: 'gsub("(?<v>[aeiou])"; .v | ascii_upcase)', input: 'mortise' }, ['mOrtIsE']],
  ['halt', { query: '1, halt, 2' }, [1]],
  ['an empty environment', { query: 'env' }, [{}]],
])('%s', async (_, input, results) => {
  expect(await host.call('jq.run', input)).toEqual({ results, truncated: false })
})

test.each([
  ['range(2)', false],
  ['range(infinite)', true],
])('%s under a limit of two', async (query, truncated) => {
  expect(await host.call('jq.run', { query, limit: 2 })).toEqual({ results: [0, 1], truncated })
})

test.each([
  ['.a |', 'bad-query', 'at byte 4'],
  ['$nobody', 'bad-query', '$nobody'],
  ['import "a" as a; .', 'bad-query', 'module'],
  ['1 | .a', 'query-failed', 'expected an object'],
  ['"no" | halt_error', 'query-failed', 'no'],
])('%s fails', async (query, code, words) => {
  await expect(host.call('jq.run', { query })).rejects.toMatchObject({
    code: 'failed',
    details: { code },
    message: expect.stringContaining(words),
  })
})

test.each([
  ['last(repeat(1))', { fuel: 1e8 }, 'out-of-fuel'],
  ['"x" * 100000000', {}, 'out-of-memory'],
])('%s is stopped, and the next call is served', async (query, limits, code) => {
  await expect(host.call('jq.run', { query }, { limits })).rejects.toMatchObject({ code })
  expect(await host.call('jq.run', { query: '1' })).toMatchObject({ results: [1] })
})
