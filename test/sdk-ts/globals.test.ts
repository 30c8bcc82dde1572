import { type TestPlugin, testPlugin } from 'mortise/testing'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { build, MANIFEST, removeProjects } from './project.ts'

/** Each is the body of an async function, and must give in a plugin what it gives in Node. */
const SCRIPTS = {
  'the order of jobs': `
    const order = []
    setTimeout(() => order.push('timer'))
    queueMicrotask(() => order.push('task'))
    Promise.resolve().then(() => order.push('then')).then(() => order.push('again'))
    order.push('now')
    await new Promise((resolve) => setTimeout(resolve, 5))
    return order`,
  'promise combinators': `
    const no = () => Promise.reject('no')
    return [
      await Promise.all([1, Promise.resolve(2), { then: (resolve) => resolve(3) }]),
      await Promise.allSettled([1, no()]),
      await Promise.any([no(), 4]),
      await Promise.race([new Promise(() => {}), 5]),
      await no().finally(() => 6).catch((reason) => reason),
      (async () => {})() instanceof Promise,
    ]`,
  'async generators': `
    const seen = []
    async function* count() { try { yield 1; yield* [2, 3] } finally { seen.push('closed') } }
    for await (const n of count()) if (seen.push(n) === 2) break
    return seen`,
  timers: `
    const order = []
    clearTimeout(setTimeout(() => order.push('cleared'), 1))
    for (const name of 'abc') setTimeout((value) => order.push(value), 2, name)
    await new Promise((resolve) => setTimeout(resolve, 20))
    await new Promise((resolve) => {
      const id = setInterval(() => order.push('tick') === 6 && resolve(clearInterval(id)), 1)
    })
    return order`,
  'a thousand timers': `
    const waits = Array.from({ length: 1000 }, (_, n) => new Promise((resolve) => setTimeout(resolve, n % 7, n)))
    return (await Promise.all(waits)).length`,
  'UTF-8': `
    const bytes = new TextEncoder().encode('aé€😀\\ud800')
    const target = new Uint8Array(5)
    return [bytes, new TextDecoder().decode(bytes), { ...new TextEncoder().encodeInto('aé€', target) }, target]`,
  'bad UTF-8': `
    const samples = [[0xff, 65], [0xe2, 0x82], [0xed, 0xa0, 0x80], [0xf0, 0x9f, 0x98, 65], [0xc0, 0x80], [0xef, 0xbb, 0xbf, 65]]
    return samples.map((bytes) => new TextDecoder().decode(Uint8Array.from(bytes)))`,
  'UTF-8 in pieces': `
    const decoder = new TextDecoder()
    return Array.from(new TextEncoder().encode('é😀!'), (byte) => decoder.decode(Uint8Array.of(byte), { stream: true }))`,
  URLs: `
    const url = new URL('../a b?x=1#é', 'https://user@München.example:443/x/y/z')
    url.searchParams.append('q', 'a&b c')
    return [url.href, url.origin, [...url.searchParams], URL.canParse('nope')]`,
  'requests and responses': `
    const request = new Request('https://example.com/', { method: 'post', body: new URLSearchParams({ a: 'b c' }) })
    const response = Response.json({ a: 1 }, { status: 404 })
    return [request.method, [...request.headers], await request.text(), response.ok, await response.clone().json()]`,
  aborting: `
    const signal = AbortSignal.any([new AbortController().signal, AbortSignal.timeout(1)])
    await new Promise((resolve) => setTimeout(resolve, 20))
    return [signal.aborted, signal.reason.name]`,
  structuredClone: `
    const value = { map: new Map([[1, [2]]]), at: new Date(5), bytes: Uint8Array.of(1, 2, 3).subarray(1) }
    value.self = value
    const copy = structuredClone(value)
    return [copy !== value, copy.self === copy, [...copy.map], copy.at, copy.bytes]`,
  dates: `
    class Day extends Date {}
    return [new Date(0).toISOString(), Date.UTC(2030, 0), new Day() instanceof Date, new Date().constructor === Date]`,
  'random values': `
    const numbers = Array.from({ length: 1000 }, Math.random)
    const words = crypto.getRandomValues(new Uint32Array(8))
    return [
      new Set(numbers).size,
      numbers.every((n) => n >= 0 && n < 1),
      new Set(words).size,
      /^[\\da-f]{8}-[\\da-f]{4}-4[\\da-f]{3}-[89ab][\\da-f]{3}-[\\da-f]{12}$/.test(crypto.randomUUID()),
    ]`,
  'numbers that JSON would change': 'return [[2 ** 60], [-0], [NaN], { n: -Infinity }, 2n ** 63n]',
  'one large float': 'return { n: 2 ** 60 }',
}

let plugin: TestPlugin

beforeAll(async () => {
  const scripts = Object.entries(SCRIPTS).map(([name, body]) => `async '${name}'() {${body}}`)
  const dir = await build({
    'manifest.yaml': `${MANIFEST}capabilities: [demo.run]`,
    'src/index.ts': `const scripts = {${scripts}}\nexport default { capabilities: { 'demo.run': (name) => scripts[name]() } }`,
  })
  plugin = await testPlugin(dir, { clock: 'real' })
})

afterAll(async () => {
  await plugin.close()
  removeProjects()
})

test.each(Object.entries(SCRIPTS))('%s: as in Node', async (name, body) => {
  expect(await plugin.call('demo.run', name)).toEqual(await new Function(`return (async () => {${body}})()`)())
})
