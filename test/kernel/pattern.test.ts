import { expect, test } from 'vitest'
import { covers, isPattern, matches } from '../../host/kernel/pattern.ts'

test.each([
  ['*', 'a.b', true],
  ['agent.*', 'agent.step.started', true],
  ['agent.*', 'agent', false],
  ['agent.*', 'agents.step', false],
  ['a.b', 'a.b.c', false],
  ['tenant/*', 'tenant/a.b', true],
  ['tenant/*', 'tenant2/a.b', false],
  ['a.*', 'tenant/a.b', false],
])('%s matches %s: %s', (pattern, name, result) => {
  expect(matches(pattern, name)).toBe(result)
})

test.each([
  ['a.*', 'a.b.*', true],
  ['a.b.*', 'a.*', false],
  ['a.*', '*', false],
  ['a.b', 'a.b.*', false],
])('%s covers %s: %s', (pattern, other, result) => {
  expect(covers(pattern, other)).toBe(result)
})

test('a star comes only last, and only as a whole word', () => {
  const good = ['*', 'a', 'a.b', 'a.*', 't/*', 't/a.b', 't/a.*']
  const bad = ['', 'a*', '*.a', 'a.*.b', 'a..b', 'a.', '*/a', 't/u/a', 'a b', 'a\n', 'a'.repeat(201)]
  expect([...good, ...bad].filter(isPattern)).toEqual(good)
})
