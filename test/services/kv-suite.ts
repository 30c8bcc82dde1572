// What `kv.*` promises, whichever store is behind it.
import { expect, test } from 'vitest'
import { guestIn } from './plugin.ts'

/**
 * `newHost` gives a host on an empty store. Without `batches`, what needs atomic batches is left out.
 *
 * @example
 * describe('on JetStream', () => kvSuite(() => testHost({ store }), { batches: false }))
 */
export function kvSuite(newHost, { batches = true } = {}) {
  const shop = async (options?) => guestIn(await newHost(), 'shop', ['kv'], options)
  const keysOf = (page) => page.entries.map(({ key }) => key)

  test('values come back as they went in, and a missing one is null', async () => {
    const use = await shop()
    const values = [0, '', false, 'é😀', { a: [1, { b: null }] }, Uint8Array.of(0, 255), new Date(5), 2n ** 63n]
    for (const value of [...values, 'x'.repeat(50_000)]) {
      await use('kv.set', { key: 'k', value })
      expect(await use('kv.get', { key: 'k' })).toEqual(value)
    }
    await use('kv.delete', { key: 'k' })
    await use('kv.delete', { key: 'k' })
    expect(await use('kv.get', { key: 'k' })).toBeNull()
  })

  test('a list goes by prefix, in the order of UTF-8, a page at a time', async () => {
    const use = await shop()
    const keys = ['\0', '__proto__', 'a', 'n/', 'n/\0', 'n/a', 'n/\uffff', 'n/😀', 'n0', 'é'.repeat(512)]
    for (const key of keys.toReversed()) await use('kv.set', { key, value: 1 })
    expect(keysOf(await use('kv.list'))).toEqual(keys)
    for (const [input, expected, more] of [
      [{ prefix: 'n/' }, keys.slice(3, 8), false],
      [{ prefix: 'n/', limit: 5 }, keys.slice(3, 8), false],
      [{ prefix: 'n/', limit: 2 }, keys.slice(3, 5), true],
      [{ prefix: 'n/', after: 'n/' }, keys.slice(4, 8), false],
      [{ prefix: 'n/😀', after: 'n/\uffff' }, ['n/😀'], false],
      [{ prefix: 'n/', after: '\0', limit: 1 }, ['n/'], true],
      [{ prefix: 'n/', after: 'z' }, [], false],
    ]) {
      const page = await use('kv.list', input)
      expect([keysOf(page), page.more]).toEqual([expected, more])
    }
  })

  test('a page of large values ends early', async () => {
    const use = await shop()
    for (let n = 0; n < 12; n++) await use('kv.set', { key: `k${n}`, value: new Uint8Array(60_000) })
    expect(await use('kv.list')).toMatchObject({ entries: { length: 8 }, more: true })
  })

  test('a key or a value that could not be listed is refused', async () => {
    const use = await shop()
    for (const key of ['', 'é'.repeat(513), 5]) {
      await expect(use('kv.set', { key, value: 1 })).rejects.toMatchObject({ code: 'invalid-input' })
    }
    const deep = Array.from({ length: 126 }).reduce((inner) => [inner], 1)
    await expect(use('kv.set', { key: 'deep', value: deep })).rejects.toMatchObject({ code: 'too-large' })
  })

  test('no plugin sees the keys of another, and only a purge erases them', async () => {
    const use = await shop()
    const other = await guestIn(use.host, 'shop2', ['kv'])
    await use('kv.set', { key: '2k', value: 'mine' })
    await other('kv.set', { key: 'k', value: 'theirs' })
    await use.plugin.unload()
    const again = await guestIn(use.host, 'shop', ['kv'])
    expect((await again('kv.list')).entries).toEqual([{ key: '2k', value: 'mine' }])
    await again.plugin.unload({ purge: true })
    expect((await (await guestIn(use.host, 'shop', ['kv']))('kv.list')).entries).toEqual([])
    expect((await other('kv.list')).entries).toEqual([{ key: 'k', value: 'theirs' }])
  })

  test('the quota refuses what would pass it, and deleting makes room', async () => {
    const use = await shop({ limits: { storage: '10KiB' } })
    const value = new Uint8Array(6000)
    await use('kv.set', { key: 'a', value })
    await use('kv.set', { key: 'a', value })
    await expect(use('kv.set', { key: 'b', value })).rejects.toMatchObject({
      code: 'too-large',
      details: { limit: 'storage' },
    })
    await use('kv.delete', { key: 'a' })
    await use('kv.set', { key: 'b', value })
    expect(keysOf(await use('kv.list'))).toEqual(['b'])
  })

  test.runIf(batches)('a batch is applied whole or not at all', async () => {
    const use = await shop({ limits: { storage: '10KiB' } })
    await use('kv.set', { key: 'a', value: { x: 1, y: [Uint8Array.of(2)] } })
    const batch = (value, last = 2) =>
      use('kv.batch', {
        operations: [
          { op: 'delete', key: 'a' },
          { op: 'check', key: 'a', value },
          { op: 'check', key: 'b' },
          { op: 'set', key: 'b', value: last },
        ],
      })
    const same = { y: [Uint8Array.of(2)], x: 1 }
    for (const other of [null, { x: 1 }, { x: 1, y: [[2]] }]) expect(await batch(other)).toBe(false)
    await expect(batch(same, 'x'.repeat(20_000))).rejects.toMatchObject({ code: 'too-large' })
    expect(keysOf(await use('kv.list'))).toEqual(['a'])
    expect([await batch(same), await batch(same)]).toEqual([true, false])
    expect((await use('kv.list')).entries).toEqual([{ key: 'b', value: 2 }])
  })
}
