import { describe, expect, test } from 'vitest'
import { MATRIX, stage } from './probe.ts'

const seen = async (plugin, name, kind) => (await plugin.call(`${name}.seen`)).filter((entry) => entry.kind === kind)
const refusal = { run: 'fail', input: { code: 'no', message: 'Not now' } }

describe.each(MATRIX)('$language, $placement', (where) => {
  test('events arrive with where they came from', async () => {
    const { host, load } = await stage(where)
    const config = { events: { 'ping.sent': { run: 'emit', input: { topic: 'probe.pong', payload: [1] } } } }
    const probe = await load('probe', { listens: ['ping.*'], emits: ['probe.pong'] }, { config })
    const pong = new Promise((resolve) => host.on('probe.pong', resolve))
    host.emit('ping.sent', { at: new Date(5) })

    const { payload, source, parentId, traceId } = await pong
    expect({ payload, source }).toEqual({ payload: [1], source: 'probe' })
    const meta = { id: parentId, source: 'host', traceId, parentId: null }
    expect(await seen(probe, 'probe', 'event')).toEqual([
      { kind: 'event', topic: 'ping.sent', payload: { at: new Date(5) }, meta },
    ])
    expect(await probe.call('probe.emit', { topic: 'probe.pong' })).toEqual({ ok: true, value: null })
    expect(await probe.call('probe.emit', { topic: 'other.topic', times: 2 })).toMatchObject({
      faults: 2,
      last: { ok: false, fault: { code: 'denied' } },
    })
  })

  test("dispatch returns each listener's reply", async () => {
    const { load } = await stage(where)
    const probe = await load('probe', { emits: ['probe.ask'] })
    await load('willing', { listens: ['probe.ask'] }, { config: { events: { 'probe.ask': { run: 'echo' } } } })
    await load('unwilling', { listens: ['probe.*'] }, { config: { events: { 'probe.ask': refusal } } })
    await load('silent', { listens: ['probe.ask'] })

    expect((await probe.call('probe.dispatch', { topic: 'probe.ask', payload: 'Ada' })).value).toMatchObject([
      { listener: 'willing', ok: true, value: 'Ada' },
      { listener: 'unwilling', ok: false, fault: { code: 'failed', details: { code: 'no' } } },
      { listener: 'silent', ok: true, value: null },
    ])
  })

  test('hooks watch, rewrite and veto', async () => {
    const { host, load, provide } = await stage(where)
    await provide({ wrap: (input) => [input] })
    const guard = await load('guard', { hooks: ['app.*'] })
    expect(await host.call('app.wrap', 1)).toEqual([1])
    expect(await seen(guard, 'guard', 'hook')).toEqual([
      { kind: 'hook', when: 'before', capability: 'app.wrap', value: 1 },
      { kind: 'hook', when: 'after', capability: 'app.wrap', value: [1] },
    ])

    const vetoed = { fault: { code: 'denied', message: expect.stringContaining('Not now') } }
    for (const [hooks, outcome] of [
      [{ before: { run: 'echo', input: 2 } }, { value: [2] }],
      [{ before: { run: 'echo' } }, { value: [null] }],
      [{ after: { run: 'echo', input: 3 } }, { value: 3 }],
      [{ before: { run: 'count' } }, { value: [1] }],
      [{ before: refusal }, vetoed],
      [{ after: refusal }, vetoed],
    ]) {
      await guard.configure({ hooks })
      expect(await host.tryCall('app.wrap', 1), JSON.stringify(hooks)).toMatchObject(outcome)
    }
  })

  test('a configuration can be changed, and refused', async () => {
    const probe = await (await stage(where)).load('probe', {}, { config: { size: 1 } })
    expect(await probe.call('probe.config')).toEqual({ size: 1 })
    await probe.configure({ size: 2 })
    await expect(probe.configure({ size: 3, phases: { configure: refusal } })).rejects.toThrow('Not now')
    expect(await probe.call('probe.config')).toEqual({ size: 2 })
  })

  test('a failure in start reaches whoever loads it', async () => {
    const { load } = await stage(where)
    const first = load('probe', {}, { config: { phases: { start: refusal } } }).then((probe) =>
      probe.call('probe.count'),
    )
    await expect(first).rejects.toThrow('Not now')
  })

  test('state is handed over at a swap, and stop is run', async () => {
    const { load, write, logs } = await stage(where)
    const goodbye = { run: 'call', input: { capability: 'log.write', input: { message: 'Goodbye' } } }
    const probe = await load('probe', {}, { config: { phases: { stop: goodbye } } })
    await probe.call('probe.count')
    await probe.swap(write('probe', { version: '0.2.0' }))

    expect(await probe.call('probe.count')).toBe(2)
    const phases = (await seen(probe, 'probe', 'phase')).map(({ phase }) => phase)
    expect(phases.slice(0, 3)).toEqual(['init', 'restore', 'start'])
    await expect.poll(() => logs).toMatchObject([{ plugin: 'probe', message: 'Goodbye' }])
  })
})
