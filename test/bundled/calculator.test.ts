import { testPlugin } from 'mortise/testing'
import { afterAll, expect, test } from 'vitest'

const calculator = await testPlugin('plugins/calculator')
afterAll(() => calculator.close())

test.each([
  ['1 + 2 * 3', 7],
  ['10 - 4 - 3', 3],
  ['2 * (3 + SQRT(16))', 14],
  ['2 ^ 3 ** 2', 512],
  ['-2 ^ 2', -4],
  ['2 ^ -1', 0.5],
  ['2 ^ 60', 2 ** 60],
  ['max(1, .5e1, 3) % 3', 2],
  ['round(cos(pi) * ln(e))', -1],
  [Array(5000).fill(1).join('+'), 5000],
])('expression %# gives its result', async (expression, result) => {
  expect(await calculator.call('calculator.evaluate', { expression })).toEqual({ result })
})

test.each([
  ['', 'bad-expression', 'found the end'],
  ['1 +* 2', 'bad-expression', '"*" at column 4'],
  ['(1', 'bad-expression', 'Expected ")"'],
  ['1,000', 'bad-expression', 'Expected an operator'],
  ['sqrt(1, 2)', 'bad-expression', 'Expected ")"'],
  ['constructor(1)', 'bad-expression', '"constructor" at column 1'],
  ['('.repeat(9000), 'bad-expression', 'levels of nesting'],
  ['1 / 0', 'not-finite', 'Infinity'],
])('mistake %# is explained', async (expression, code, text) => {
  await expect(calculator.call('calculator.evaluate', { expression })).rejects.toMatchObject({
    details: { code },
    message: expect.stringContaining(text),
  })
})
