import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { heard, probeFolder, testHost } from '../support/host.ts'

const ALL = { grant: 'all' }
const eventsOf = async (host, name) => (await host.call(`${name}.seen`)).filter(({ kind }) => kind === 'event')
const listener = (host, name, listens, events = {}, options = {}) =>
  host.load(probeFolder(name, { listens, emits: [`${name}.*`] }), { ...ALL, config: { events }, ...options })

describe('the bus', () => {
  test('delivers in order to those who match, and carries trace and parent through nested calls', async () => {
    const host = await testHost()
    const events = heard(host, 'shop.*')
    await host.load(probeFolder('shop', { emits: ['shop.*'] }))
    const relay = { run: 'call', input: { capability: 'shop.emit', input: { topic: 'shop.billed' } } }
    await host.load(probeFolder('relay', { listens: ['order.*'], uses: ['shop.*'] }), {
      ...ALL,
      config: { events: { 'order.a.b': relay } },
    })
    for (const topic of ['order.placed', 'orders.placed', 'order.a.b']) host.emit(topic, { topic })
    await host.settled()
    const seen = await eventsOf(host, 'relay')
    expect(seen.map(({ topic, payload }) => [topic, payload.topic])).toEqual([
      ['order.placed', 'order.placed'],
      ['order.a.b', 'order.a.b'],
    ])
    const { id, traceId } = seen[1].meta
    expect(seen[1].meta).toMatchObject({ source: 'host', parentId: null })
    expect(events).toEqual([
      { id: expect.any(String), topic: 'shop.billed', payload: null, source: 'shop', traceId, parentId: id },
    ])
  })

  test('a plugin hears and emits only what it has declared and been granted', async () => {
    const host = await testHost()
    await host.load(probeFolder('a', { listens: ['task.*'], emits: ['task.done'] }), { grant: ['listen:task.begun'] })
    host.emit('task.begun')
    host.emit('task.secret')
    await host.settled()
    expect((await eventsOf(host, 'a')).map(({ topic }) => topic)).toEqual(['task.begun'])
    for (const topic of ['task.done', 'other.thing', 'plugin.started']) {
      expect((await host.call('a.emit', { topic })).fault.code).toBe('denied')
    }
  })

  test('dispatch runs listeners in order and returns their replies, and a failure affects no other', async () => {
    const host = await testHost()
    await listener(host, 'a', ['q.ask'], { 'q.ask': { run: 'panic' } })
    await host.use({ name: 'app', start: (ctx) => ctx.on('q.*', async ({ payload }) => payload + 1) })
    await listener(host, 'b', ['q.*'], { 'q.ask': { run: 'echo' } })
    await listener(host, 'q', ['q.ask'])
    const replies = [
      { listener: 'a', ok: false, fault: { code: 'trap' } },
      { listener: 'app', ok: true, value: 2 },
      { listener: 'b', ok: true, value: 1 },
    ]
    expect(await host.dispatch('q.ask', 1)).toMatchObject([...replies, { listener: 'q', value: null }])
    const { value } = await host.call('q.dispatch', { topic: 'q.ask', payload: 1 })
    expect(value).toMatchObject([...replies, { listener: 'q', fault: { code: 'deadlock' } }])
  })

  test('a listener that fails, is slow or falls behind is reported, and holds up no other', async () => {
    const host = await testHost()
    const reports = heard(host, 'plugin.listener.*')
    const quick = heard(host, 'tick.*')
    await listener(host, 'broken', ['tick.first'], { 'tick.first': { run: 'panic' } })
    const slow = await host.use({
      name: 'slow',
      start: (ctx) => ctx.on('tick.*', ({ payload }) => payload === 0 && sleep(1100)),
    })
    host.emit('tick.first', 0)
    await sleep(1)
    for (let n = 1; n <= 25_000; n++) host.emit('tick.next', n)
    await sleep(200)
    expect(quick).toHaveLength(25_001)
    await host.settled()
    expect(slow.stats().events.dropped).toBe(15_000)
    expect(Object.fromEntries(reports.map(({ topic, payload }) => [topic, payload]))).toMatchObject({
      'plugin.listener.failed': { plugin: 'broken', topic: 'tick.first', code: 'trap' },
      'plugin.listener.dropped': { plugin: 'slow', count: 15_000 },
      'plugin.listener.slow': { plugin: 'slow', topic: 'tick.first' },
    })
  })

  test.each([1, 3])('events that feed each other, %i for one, come to an end', async (times) => {
    const host = await testHost()
    const plugin = await listener(
      host,
      'a',
      ['a.again'],
      { 'a.again': { run: 'emit', input: { topic: 'a.again', times } } },
      { limits: { fuelPerMinute: 'none' } },
    )
    host.emit('a.again')
    await host.settled()
    const { delivered } = plugin.stats().events
    if (times === 1) expect(delivered).toBe(32)
    else expect(delivered).toBeLessThan(100_010)
  })

  test('trusted listeners that feed each other come to an end too', async () => {
    const host = await testHost()
    let count = 0
    host.on('ping.*', () => host.emit('ping.again', ++count))
    host.emit('ping.first')
    await host.settled()
    expect(count).toBe(32)
  })

  test('an event can be addressed to one plugin', async () => {
    const host = await testHost()
    const [one] = [await listener(host, 'one', ['news.*']), await listener(host, 'two', ['news.*'])]
    one.emit('news.a')
    host.emit('news.b', null, { to: 'two' })
    await host.settled()
    expect((await eventsOf(host, 'one')).map(({ topic }) => topic)).toEqual(['news.a'])
    expect((await eventsOf(host, 'two')).map(({ topic }) => topic)).toEqual(['news.b'])
    expect(() => host.emit('news.c', null, { to: 'tow' })).toThrow(/Did you mean two/)
    expect(() => host.emit('news c')).toThrow(/is not a topic/)
    expect(() => host.emit('news.d', { f() {} })).toThrow(/\/f: expected/)
  })

  test('a mistyped topic and a missing grant each get a hint', async () => {
    const host = await testHost()
    await host.loadAll([
      { path: probeFolder('a', { listens: ['shop.ordred', 'shop.ordered'] }), grant: ['listen:shop.ordred'] },
      { path: probeFolder('shop', { emits: ['shop.ordered'] }) },
    ])
    expect(host.logs.map(({ message }) => message)).toEqual([
      expect.stringContaining('--grant listen:shop.ordered'),
      'It listens to shop.ordred, which no plugin emits. Did you mean shop.ordered?',
    ])
  })

  test('fuelPerMinute throttles listeners, and not calls', async () => {
    const host = await testHost()
    const work = { 'work.do': { run: 'spin', input: { iterations: 1e6 } } }
    const plugin = await listener(host, 'a', ['work.do'], work, { limits: { fuelPerMinute: 2e7 } })
    for (let n = 0; n < 100; n++) host.emit('work.do')
    await sleep(300)
    expect(await host.call('a.count')).toBe(1)
    const { events, fuel } = plugin.stats()
    expect(events.delivered).toBeGreaterThan(0)
    expect(events.depth).toBeGreaterThan(70)
    expect(fuel).toBeLessThan(4e7)
    await plugin.stop()
    await host.settled()
  })

  test.each(['stop', 'close'])('%s delivers the events that wait', async (how) => {
    const host = await testHost()
    const relayed = heard(host, 'a.done')
    const plugin = await listener(host, 'a', ['work.do'], { 'work.do': { run: 'emit', input: { topic: 'a.done' } } })
    for (let n = 0; n < 10; n++) host.emit('work.do')
    await (how === 'stop' ? plugin.stop() : host.close())
    expect(relayed).toHaveLength(10)
  })
})

describe('hooks', () => {
  const hook = (host, name, hooks, options = ALL) =>
    host.load(probeFolder(name, { hooks: ['notes.*'], uses: ['notes.*'] }), { ...options, config: { hooks } })
  const setUp = async () => {
    const host = await testHost()
    const capabilities = [{ id: 'notes.echo', input: { type: 'string' }, output: { type: 'string' } }, 'notes.count']
    await host.load(probeFolder('notes', { capabilities }))
    return host
  }
  const rewrite = (input) => ({ run: 'echo', input })
  const failure = { run: 'fail', input: { code: 'no', message: 'Not today' } }

  test.each([
    ['rewrites the input', { before: rewrite('new') }, { value: 'new' }],
    ['rewrites the output', { after: rewrite('newer') }, { value: 'newer' }],
    [
      'vetoes',
      { before: failure },
      { fault: { code: 'denied', message: expect.stringMatching(/guard vetoed.*Not today/) } },
    ],
    ['vetoes by crashing', { before: { run: 'panic' } }, { fault: { code: 'denied' } }],
    ['withholds the output', { after: failure }, { fault: { code: 'denied' } }],
    ['cannot slip past the input schema', { before: rewrite(1) }, { fault: { code: 'invalid-input' } }],
    ['cannot slip past the output schema', { after: rewrite(1) }, { fault: { code: 'invalid-output' } }],
    [
      'makes calls of its own unhooked',
      { before: { run: 'call', input: { capability: 'notes.count' } } },
      { value: 'old' },
    ],
  ])('a hook %s, under either name of the capability', async (_, hooks, outcome) => {
    const host = await setUp()
    await hook(host, 'guard', hooks)
    expect(await host.tryCall('notes.echo', 'old')).toMatchObject(outcome)
    expect(await host.tryCall('notes/notes.echo', 'old')).toMatchObject(outcome)
  })

  test("hooks run in the operator's order, only with their grant, and not once stopped", async () => {
    const host = await setUp()
    const first = await hook(host, 'first', { before: rewrite('1') })
    await hook(host, 'ungranted', { before: failure }, {})
    const before = ({ input, caller }) => ({ input: `${input} from ${caller}` })
    await host.use({ name: 'last', start: (ctx) => ctx.hook('notes.*', { before }) })
    expect(await host.call('notes.echo', '0')).toBe('1 from host')
    await first.stop()
    expect(await host.call('notes.echo', '0')).toBe('0 from host')
    await first.start()
    expect(await host.call('notes.echo', '0')).toBe('1 from host')
  })

  test('a hook that failed to start still vetoes', async () => {
    const host = await setUp()
    const config = { phases: { start: failure } }
    await host.loadAll([{ path: probeFolder('guard', { hooks: ['notes.*'] }), ...ALL, config }])
    await expect(host.call('notes.echo', 'a')).rejects.toThrow(/guard vetoed.*failed to start: Not today/)
  })

  test('a trusted hook leaves no gap when it restarts, fails or follows a dependency down', async () => {
    const host = await setUp()
    const base = await host.use({ name: 'base' })
    const attempt = async () => (await host.tryCall('notes.echo', 'a')).fault?.message ?? 'let through'
    let starting = async () => {}
    const guard = await host.use({
      name: 'guard',
      depends: ['base'],
      async start(ctx) {
        await starting()
        ctx.hook('notes.*', { before: () => ({ veto: 'No' }) })
      },
    })
    const answers = []
    starting = async () => void answers.push(await attempt())
    await guard.restart()
    starting = () => Promise.reject(new Error('Not today'))
    for (const step of [() => base.stop(), () => base.start(), () => guard.stop()]) {
      answers.push(await attempt())
      await step()
    }
    expect(answers.map((answer) => answer.split(': ').slice(1).join(': '))).toEqual([
      'its hook failed: guard is starting.',
      'No',
      'its hook failed: guard is stopped.',
      'its hook failed: guard failed to start: Not today',
    ])
    expect(await attempt()).toBe('let through')
  })

  test('a hook that is waiting for the caller is a deadlock', async () => {
    const host = await setUp()
    await host.load(probeFolder('middle', { uses: ['*'] }), ALL)
    await host.load(probeFolder('guard', { hooks: ['notes.*'], uses: ['*'] }), ALL)
    const { value } = await host.call('guard.call', { capability: 'middle.call', input: { capability: 'notes.count' } })
    expect(value.fault.code).toBe('deadlock')
  })
})
