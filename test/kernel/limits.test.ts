import { expect, test } from 'vitest'
import { DEFAULT_LIMITS, parseLimits, resolveLimits } from '../../host/kernel/limits.ts'

test('limits become plain numbers', () => {
  const limits = parseLimits({ fuel: '1e9', memory: '32MiB', timeout: 'None', queue: 0, idle: undefined })
  expect(limits).toStrictEqual({ fuel: 1e9, memory: 32 * 2 ** 20, timeout: Infinity, queue: 0 })
  expect(parseLimits(limits)).toStrictEqual(limits)
})

test.each([
  [{ memory: '5s' }, 'limits.memory: "5s" is not a size'],
  [{ fuel: -1 }, 'limits.fuel: "-1" is not a count'],
  [{ fuel: null }, 'limits.fuel: "null" is not a count'],
  [{ timeout: 0 }, 'limits.timeout: 0 leaves nothing to run on'],
  [{ timeout: '30d' }, 'limits.timeout: 30d is over 24 days'],
  [{ timout: 1 }, 'limits.timout is not a limit. Did you mean timeout?'],
])('%j is refused', (limits, message) => {
  expect(() => parseLimits(limits)).toThrow(
    expect.objectContaining({ code: 'invalid-input', message: expect.stringContaining(message) }),
  )
})

test.each([
  ['a manifest lowers', { fuel: 5 }, {}, 5],
  ['a manifest cannot raise', { fuel: 1e15 }, {}, DEFAULT_LIMITS.fuel],
  ['the operator raises', { fuel: 5 }, { fuel: 1e15 }, 1e15],
  ['the operator lowers', { fuel: 5 }, { fuel: 2 }, 2],
])('%s', (_, manifest, operator, fuel) => {
  expect(resolveLimits(DEFAULT_LIMITS, manifest, operator)).toEqual({ ...DEFAULT_LIMITS, fuel })
})
