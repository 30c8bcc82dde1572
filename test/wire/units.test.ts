import { expect, test } from 'vitest'

const units = await import('../../host/wire/units.ts')

test.each([
  ['parseSize', '32MiB', 32 * 2 ** 20],
  ['parseSize', ' 32 mib ', 32 * 2 ** 20],
  ['parseSize', '1.5GIB', 1.5 * 2 ** 30],
  ['parseSize', '2MB', 2e6],
  ['parseSize', '64m', 64 * 2 ** 20],
  ['parseSize', 4096, 4096],
  ['parseDuration', '250ms', 250],
  ['parseDuration', '.5S', 500],
  ['parseDuration', '2m', 120_000],
  ['parseDuration', '1 h', 3_600_000],
  ['parseDuration', '40', 40],
  ['parseCount', '1e9', 1e9],
  ['parseCount', '2.5E3', 2500],
  ['parseCount', '1_000', 1000],
  ['formatSize', 32 * 2 ** 20, '32 MiB'],
  ['formatSize', 1536, '1.5 KiB'],
  ['formatSize', 0, '0 B'],
  ['formatDuration', 0.25, '0.25 ms'],
  ['formatDuration', 25_000, '25 s'],
  ['formatDuration', Infinity, 'none'],
  ['formatCount', 1e10, '10,000,000,000'],
  ['formatCount', 999, '999'],
])('%s(%j) is %j', (name, input, output) => {
  expect(units[name](input)).toBe(output)
})

test.each([
  ['parseSize', '5s', 'is not a size'],
  ['parseSize', '', 'is not a size'],
  ['parseSize', -1, 'is not a size'],
  ['parseSize', '1,5MiB', 'is not a size'],
  ['parseDuration', '5 constructor', 'is not a time'],
  ['parseDuration', Number.NaN, 'is not a time'],
  ['parseCount', '1,000', 'is not a count'],
  ['parseCount', '0x10', 'is not a count'],
  ['parseCount', '1e30', 'is too large'],
])('%s(%j) is refused', (name, input, message) => {
  expect(() => units[name](input)).toThrow(message)
})
