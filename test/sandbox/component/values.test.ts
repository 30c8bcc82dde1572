import { readFileSync } from 'node:fs'
import { runInThisContext } from 'node:vm'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import type { ValueBinding } from '../../../host/sandbox/component/binding.ts'
import { typesOf, valuesOf } from './arbitrary.ts'
import { instantiate, MODES, Tally } from './instance.ts'
import { toJco, transpile } from './jco.ts'
import { relay } from './relay.ts'

const LEAVES = `bool u8 s8 u16 s16 u32 s32 u64 s64 f32 f64 char string
  point padded wide colour many few nine full narrow mixed nested bare`.split(/\s+/)
// jco throws the error of a result that stands alone, so results are inside tuples, which have the same layout.
const TYPES = [
  ...LEAVES,
  ...LEAVES.map((leaf) => `list<${leaf}>`),
  'option<u64>',
  'option<option<u8>>',
  'list<option<option<string>>>',
  'tuple<result>',
  'tuple<result<f32>>',
  'tuple<result<_, string>>',
  `tuple<${'u8, '.repeat(15)}f64>`,
  `tuple<${'u8, '.repeat(16)}f64>`,
  'option<wide>',
  ...fc.sample(typesOf(LEAVES), { seed: 1, numRuns: 25 }),
]
const RUNS = { seed: 2, numRuns: 30 }

/** The canonical ABI extends an s32 with zeros to put it in an i64, and jco does not cut it back to a negative number. */
const signedOrNot = (value: number): unknown => expect.toBeOneOf([value, value >>> 0])

describe.each(['utf8', 'utf16'] as const)('against jco, with strings in %s', async (encoding) => {
  const types = encoding === 'utf16' ? TYPES.filter((type) => /string|padded|mixed/.test(type)).slice(0, 8) : TYPES
  const bytes = await relay(types, encoding)
  const peer = await transpile(bytes)
  let seen: unknown
  let answer: unknown
  function echo(value: unknown): unknown {
    seen = value
    return answer
  }
  const peerImports = Object.fromEntries(types.map((_, n) => [`echo-t${n}`, { default: echo }]))

  // Each pair shares its guest, so whatever one side lowers the other lifts, and no two mistakes cancel out.
  const [withOurImports] = instantiate(bytes, { resolve: () => ({ call: echo }) }).instances
  let withTheirImports: WebAssembly.Instance | undefined
  const theirExports = peer(peerImports, (module, imports) => {
    const instance = new WebAssembly.Instance(module, imports)
    return instance.exports.memory ? withOurImports : instance
  })
  peer(peerImports, (module, imports) => {
    const instance = new WebAssembly.Instance(module, imports)
    if (instance.exports.memory) withTheirImports = instance
    return instance
  })
  const budget = Object.assign(new Tally(), { link: () => ({ instance: withTheirImports }) })
  const ourExports = instantiate(bytes, { resolve: () => ({ call: echo }), budget })

  test.each(types.map((type, n) => ({ type, n })))('$type crosses both ways', async ({ n }) => {
    const { plan } = ourExports
    const func = plan.exports.find(({ name }) => name === `run-t${n}`)
    const id = plan.funcTypes[func?.type as number].result as number
    const property = fc.asyncProperty(valuesOf(plan, id), valuesOf(plan, id), async (input, output) => {
      answer = toJco(plan, id, output)
      expect(await ourExports.call(`run-t${n}`, input)).toEqual(output)
      expect(seen).toEqual(toJco(plan, id, input, signedOrNot))
      answer = output
      expect(theirExports[`runT${n}`](toJco(plan, id, input))).toEqual(toJco(plan, id, output))
      expect(seen).toEqual(input)
    })
    await fc.assert(property, RUNS)
  })
})

describe.each(MODES)('with suspend $suspend', async ({ suspend }) => {
  const types = [
    'padded',
    'list<u8>',
    'u64',
    'result<u8, colour>',
    'few',
    'char',
    'list<point>',
    'option<option<option<u8>>>',
    'string',
  ]
  const bytes = await relay(types)
  const later: ValueBinding = { call: (value: unknown) => (suspend ? Promise.resolve(value) : value), waits: true }
  const instance = instantiate(bytes, { suspend, resolve: () => later })
  const run = (type: string, ...values: unknown[]): Promise<unknown> =>
    instance.call(`run-t${types.indexOf(type)}`, ...values)
  const padded = { a: 1, 'big-one': 2, c: 3, e: 0.5, f: true }
  const deep = { tag: 'some', val: { tag: 'some', val: null } }

  test.each([
    ['padded', padded, { ...padded, d: null }],
    ['list<u8>', [1, 2], Uint8Array.of(1, 2)],
    ['list<u8>', Buffer.from('hi'), Uint8Array.of(104, 105)],
    ['u64', 5n, 5],
    ['u64', 2n ** 53n, 2n ** 53n],
    ['result<u8, colour>', { tag: 'err', val: 'red' }, { tag: 'err', val: 'red' }],
    ['few', ['write', 'read', 'read'], ['read', 'write']],
    ['option<option<option<u8>>>', deep, deep],
    ['option<option<option<u8>>>', undefined, { tag: 'none' }],
    ['string', '\ufeffmark', '\ufeffmark'],
  ])('a %s given as %o comes back as %o', async (type, input, output) => {
    expect(await run(type, input)).toStrictEqual(output)
  })

  test('memory may grow in the middle of a value', async () => {
    const points = Array.from({ length: 20_000 }, (_, x) => ({ x, y: 1 - x }))
    expect(await run('list<point>', points)).toEqual(points)
    expect(await run('string', 'é'.repeat(300_000))).toBe('é'.repeat(300_000))
  })

  test.each([
    ['padded', { ...padded, a: 256 }, '/x/a', 'from 0 to 255'],
    ['padded', { ...padded, c: undefined }, '/x/c', 'received nothing'],
    ['padded', { ...padded, dee: 'typo' }, '/x', 'only the fields a, big-one'],
    ['padded', { ...padded, f: 1 }, '/x/f', 'true or false'],
    ['padded', [], '/x', 'an object'],
    ['list<u8>', 'text', '/x', 'bytes'],
    [
      'list<point>',
      [
        { x: 1, y: 1 },
        { x: 1.5, y: 1 },
      ],
      '/x/1/x',
      'an integer',
    ],
    ['u64', -1, '/x', 'from 0 to 18446744073709551615'],
    ['u64', 2n ** 64n, '/x', 'an integer'],
    ['u64', 2 ** 60, '/x', 'an integer'],
    ['result<u8, colour>', { tag: 'constructor' }, '/x', 'tag is one of ok, err'],
    ['result<u8, colour>', null, '/x', 'tag is one of ok, err'],
    ['result<u8, colour>', { tag: 'err', val: 'pink' }, '/x/val', 'one of red, dark-green, blue'],
    ['few', ['fly'], '/x', 'read, write, run-it'],
    ['few', new Array(1), '/x', 'read, write, run-it'],
    ['char', 'ab', '/x', 'one character'],
    ['char', '\ud800', '/x', 'one character'],
    ['string', 'a\ud800', '/x', 'lone surrogate'],
  ])('a %s given as %o is refused, and the instance goes on', async (type, input, path, words) => {
    await expect(run(type, input)).rejects.toMatchObject({
      code: 'invalid-input',
      message: expect.stringContaining(words),
      details: { problems: [{ path }] },
    })
    expect(await run('u64', 7)).toBe(7)
  })

  test('too many arguments are refused', async () => {
    await expect(run('u64', 1, 2)).rejects.toMatchObject({ code: 'invalid-input' })
  })

  test.each([
    ['a value of another type', { call: () => 'seven' }, 'invalid-output'],
    [
      'a promise, though it does not say that it waits',
      { call: () => Promise.reject(new Error('late')) },
      'unavailable',
    ],
  ])('an import that returns %s ends the guest', async (_, binding, code) => {
    await expect(instantiate(bytes, { suspend, resolve: () => binding }).call('run-t2', 7)).rejects.toMatchObject({
      code,
    })
  })
})

test('the examples in the manual cross unchanged', async () => {
  const page = readFileSync(new URL('../../../docs/components.md', import.meta.url), 'utf8')
  const examples = [...page.matchAll(/ \| `([^`]+)` \|$/gm)].map(([, code]) => code)
  const types =
    `bool; u8; u64; char; list<u8>; tuple<u8, string>; cache; error-code; few; status; result<u8>; option<u8>;
    option<option<u8>>`.split(/;\s+/)
  const instance = instantiate(await relay(types), { resolve: () => ({ call: (value: unknown) => value }) })
  for (const n of types.keys()) {
    const value = runInThisContext(`(${examples[n]})`)
    expect(await instance.call(`run-t${n}`, value)).toEqual(value)
  }
})

describe('strings in latin1+utf16', async () => {
  const bytes = await relay(['string'], 'compact-utf16')

  test.each([
    ['déjà\u0080', 5, 'latin1'],
    ['a€😀', 2 ** 31 + 4, 'utf16le'],
    ['', 0, 'latin1'],
  ] as const)('%j has the length %i, in %s', async (text, length, encoding) => {
    const stored = Buffer.from(text, encoding)
    const instance = instantiate(bytes, {
      resolve: () => ({
        raw:
          (memory) =>
          (pointer: number, units: number, result: number): void => {
            expect([units >>> 0, Buffer.from(memory.bytes(pointer, stored.length))]).toEqual([length, stored])
            memory.setU32(result, pointer)
            memory.setU32(result + 4, units)
          },
      }),
    })
    expect(await instance.call('run-t0', text)).toBe(text)
  })
})
