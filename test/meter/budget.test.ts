import { setImmediate } from 'node:timers/promises'
import { Budget, MemoryLimitError, MeterError, SLICE } from 'mortise/meter'
import { describe, expect, test } from 'vitest'
import { compile, type Exports, guest, PAGE, spin } from './guest.ts'

describe('memory', () => {
  const GROW = `(memory $a 1) (memory $b 1 2) (table 0 funcref)
    (func (export "a") (param i32) (result i32) (memory.grow $a (local.get 0)))
    (func (export "b") (param i32) (result i32) (memory.grow $b (local.get 0)))
    (func (export "table") (param i32) (result i32) (table.grow (ref.null func) (local.get 0)))`

  test.each([
    ['a memory grows to the limit', 'a', 14, 1, 16, undefined],
    ['a memory does not grow past it', 'a', 15, -1, 2, 'memory'],
    ['a size is unsigned', 'a', -5, -1, 2, 'memory'],
    ['a growth past its own maximum is not counted', 'b', 2, -1, 2, undefined],
    ['a table grows to the limit', 'table', (14 * PAGE) / 32, 0, 16, undefined],
    ['a table does not grow past it', 'table', (14 * PAGE) / 32 + 1, -1, 2, 'memory'],
  ])('%s', async (_, name, size, result, pages, exhausted) => {
    const { budget, exports } = await guest(GROW)
    expect(exports[name](size)).toBe(result)
    expect(budget).toMatchObject({ memoryUsed: pages * PAGE, exhausted })
  })

  test('each call has its own limit, and what was grown stays counted', async () => {
    const { budget, exports } = await guest(GROW)
    exports.a(15)
    budget.begin(1e7, 32 * PAGE)
    expect([exports.a(15), budget.exhausted]).toEqual([1, undefined])
    budget.begin(1e7, PAGE)
    expect([exports.a(0), exports.a(1), budget.memoryUsed]).toEqual([16, -1, 17 * PAGE])
  })

  test.each(['(memory 17)', '(memory 65536)', '(table 9000000 funcref)', '(memory 1)'.repeat(17)])(
    'declaring too much is refused: %s',
    async (fields) => {
      const budget = new Budget({ fuel: 0, memory: 16 * PAGE })
      await expect(budget.instantiate(await compile(fields))).rejects.toThrow(MemoryLimitError)
      expect(budget).toMatchObject({ exhausted: 'memory', memoryUsed: 0 })
    },
  )

  test('instances add up, and a memory that they share counts once', async () => {
    const { budget, exports } = await guest('(memory (export "memory") 9)')
    budget.link(await compile('(import "first" "memory" (memory 1)) (memory 2)'), { first: exports })
    expect(budget.memoryUsed).toBe(11 * PAGE)
    await expect(budget.instantiate(await compile('(memory 6)'))).rejects.toMatchObject({ needed: 17 * PAGE })
  })

  test("a memory of the host's counts too", async () => {
    const memory = new WebAssembly.Memory({ initial: 17 })
    await expect(guest('(import "host" "memory" (memory 1))', {}, { memory })).rejects.toThrow(MemoryLimitError)
  })
})

test('link leaves the start function to its caller', async () => {
  const module = await compile(
    '(global (export "ran") (mut i32) (i32.const 0)) (func (global.set 0 (i32.const 1))) (start 0)',
  )
  const { instance, start } = new Budget({ fuel: 100, memory: 0 }).link(module)
  expect(Number(instance.exports.ran)).toBe(0)
  start?.()
  expect(Number(instance.exports.ran)).toBe(1)
})

test('a module that was not metered is refused', () => {
  const module = new WebAssembly.Module(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0))
  expect(() => new Budget({ fuel: 1, memory: 1 }).link(module)).toThrow(MeterError)
})

test.each([NaN, -1, undefined])('%s is not a limit or a charge', (amount) => {
  expect(() => new Budget({ fuel: amount, memory: 1 })).toThrow(RangeError)
  expect(() => new Budget({ fuel: 1, memory: amount })).toThrow(RangeError)
  expect(() => new Budget({ fuel: 1, memory: 1 }).charge(amount)).toThrow(RangeError)
})

const LONG = `(func (export "run") (local i32) ${spin(SLICE)}) (func (export "quick") nop)`

test('a slice that ends inside an allowance ends again just after it', async () => {
  const seen: boolean[] = []
  const { budget, exports } = await guest(LONG, { fuel: 1e9, onSlice: () => seen.push(budget.inAllowance) > 0 })
  budget.enterAllowance()
  exports.run()
  budget.leaveAllowance()
  exports.quick()
  expect(seen.slice(-2)).toEqual([true, false])
})

test('without suspend, a promise of false stops the guest at a later slice', async () => {
  const { budget, exports } = await guest(LONG, { fuel: 1e9, onSlice: async () => false })
  exports.run()
  await setImmediate()
  expect(exports.quick).toThrow(WebAssembly.RuntimeError)
  expect(budget.stopped).toBe(true)
})

describe.runIf('Suspending' in WebAssembly)('with suspend', () => {
  const start = (exports: Exports): Promise<unknown> => WebAssembly.promising(exports.run)()

  test('the event loop turns between slices, which end where they do without it', async () => {
    const [plain, suspended] = await Promise.all(
      [false, true].map(async (suspend) => {
        const ends: number[] = []
        const note = (): boolean => ends.push(budget.fuelUsed) > 0
        const onSlice = suspend ? () => setImmediate().then(note) : note
        const { budget, exports } = await guest(LONG, { fuel: 1e9, suspend, onSlice })
        await (suspend ? start(exports) : exports.run())
        return [...ends, budget.fuelUsed]
      }),
    )
    expect(plain.length).toBeGreaterThan(4)
    expect(suspended).toEqual(plain)
  })

  test.each([
    ['false', async () => false],
    ['a rejection', () => Promise.reject(new Error('no'))],
  ])('%s stops the guest, past catch_all', async (_, onSlice) => {
    const fields = '(func (export "run") (block (try_table (catch_all 0) (loop (br 0)))))'
    const { budget, exports } = await guest(fields, { suspend: true, onSlice })
    await expect(start(exports)).rejects.toThrow(WebAssembly.RuntimeError)
    expect(budget.stopped).toBe(true)
  })

  test('a start function is never suspended', async () => {
    const { budget } = await guest(`${LONG} (start 0)`, { fuel: 1e9, suspend: true, onSlice: async () => true })
    expect(budget.fuelUsed).toBeGreaterThan(SLICE)
  })
})
