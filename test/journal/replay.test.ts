import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { replayTest } from 'mortise/testing'
import { describe, expect, test } from 'vitest'
import { guest } from '../support/guest.ts'
import { PLACEMENTS, pluginFolder, probeFolder, testHost, WAITING } from '../support/host.ts'
import { callIn, edit, linesOf, recorded } from './recorded.ts'

const LANGUAGES = ['rust', 'go', 'ts']
const differencesIn = (file, options) =>
  replayTest(file, options).then(expect.unreachable, (fault) => fault.details.differences)

describe.each(PLACEMENTS)('recorded in the %s placement', (placement) => {
  test.each([
    ['a timeout', 'spin', {}, { timeout: 40 }, 'stopped'],
    ['a timeout among host calls', 'repeat', { capability: 'clock.now', times: 1e9 }, { timeout: 40 }, 'stopped'],
    ['running out of fuel', 'spin', {}, { fuel: 5e6 }, 'fuel'],
    ['running out of memory', 'hog', { bytes: 2 ** 24 }, { memory: '4MiB' }, 'memory'],
    ['a panic', 'panic', {}, {}, 'crashed'],
    ["the plugin's own error", 'fail', { code: 'no', message: 'Not so', details: [1] }, {}, 'returned'],
  ])('%s replays in every placement, at the same fuel', async (_, action, input, limits, end) => {
    const file = await recorded(async (host) => {
      await host.load(probeFolder('probe'), { placement })
      expect(await host.tryCall(`probe.${action}`, input, { limits })).toMatchObject({ ok: false })
    })
    const lines = linesOf(file)
    expect(callIn(lines, `probe.${action}`).exit.end).toBe(end)
    const fuel = lines.reduce((sum, line) => sum + (line.type === 'exit' ? line.fuel : 0), 0)
    for (const placement of PLACEMENTS) expect((await replayTest(file, { placement })).fuel.replayed).toBe(fuel)
  })

  test('a stack overflow replays, at whatever depth', async () => {
    const binary = await guest({ invoke: '(call $down)', declarations: '(func $down (call $down))' })
    const file = await recorded(async (host) => {
      await host.load(pluginFolder({ name: 'deep', capabilities: ['deep.run'] }, binary), { placement })
      await expect(host.call('deep.run')).rejects.toThrow('overflowed')
    })
    await replayTest(file)
  })
})

test.each(WAITING)('calls that overlap and are cancelled replay, from the %s placement', async (placement) => {
  const file = await recorded(async (host) => {
    await host.load(probeFolder('pool', { instances: 'pool' }), { placement })
    const nap = (ms, options) => host.tryCall('pool.call', { capability: 'timer.sleep', input: { ms } }, options)
    const calls = [30, 1, 10].map((ms) => ({ capability: 'timer.sleep', input: { ms } }))
    const cancelled = nap(20_000, { signal: AbortSignal.timeout(300) })
    await Promise.all([nap(20), nap(5), host.call('pool.parallel', { calls, take: 2 }), cancelled])
  })
  await replayTest(file)
})

describe('a changed journal', () => {
  const record = () =>
    recorded(async (host) => {
      await host.load(probeFolder('probe'))
      await host.call('probe.call', { capability: 'random.bytes', input: { length: 2 } })
      await host.call('probe.echo', 2 ** 40)
    })

  test.each([
    ['result', 'exit', 'result', ({ exit }) => Object.assign(exit.value, { ok: false })],
    ['fuel', 'exit', 'fuel', ({ exit }) => exit.fuel++],
    ['answer', 'exit', 'result', ({ asks }) => Object.assign(asks[0], { value: 'other' })],
    ['host call', 'ask', 'host call', ({ asks }) => Object.assign(asks[0].input, { length: 3 })],
    ['input', 'ask', 'host call', ({ enter }) => Object.assign(enter.input, { capability: 'clock.now' })],
    ['capability', 'ask', 'host call', ({ enter }) => Object.assign(enter, { name: 'probe.echo' })],
  ])('an edited %s is reported at its %s', async (_, type, what, change) => {
    const file = await record()
    const { enter, asks, exit } = callIn(linesOf(file), 'probe.call')
    edit(file, (lines) => change(callIn(lines, 'probe.call')))
    const entry = (type === 'exit' ? exit : asks[0]).seq
    expect(await differencesIn(file)).toMatchObject([{ entry, began: enter.seq, what, plugin: 'probe' }])
    await replayTest(file, { until: enter.seq - 1 })
  })

  test('an edit is seen in a value that has its exact bytes beside it', async () => {
    const file = await record()
    expect(callIn(linesOf(file), 'probe.echo').exit).toHaveProperty('valueExact')
    edit(file, (lines) => Object.assign(callIn(lines, 'probe.echo').exit, { value: 5 }))
    expect(await differencesIn(file)).toMatchObject([{ recorded: '5', replayed: String(2 ** 40) }])
  })

  test('under older fuel rules, results alone are compared', async () => {
    const file = await record()
    edit(file, (lines) => {
      lines[0].fuelRules--
      for (const line of lines) if (line.type === 'exit') line.fuel += 7
    })
    expect((await replayTest(file)).notes).toEqual([expect.stringMatching(/older .* results alone are compared/)])
    edit(file, (lines) => Object.assign(callIn(lines, 'probe.call').exit.value, { ok: false }))
    expect(await differencesIn(file)).toMatchObject([{ what: 'result' }])
  })

  test.each([
    ['a newer version', (lines) => lines[0].version++, 'has journal version 2, and this Mortise reads up to 1'],
    [
      'an unknown type',
      (lines) => Object.assign(lines[2], { type: 'mine' }),
      ':3 is damaged: a journal has no entries',
    ],
    ['a missing field', (lines) => delete callIn(lines, 'init').exit.fuel, 'is damaged: its fuel is no number'],
    ['a stray line', (lines) => Object.assign(callIn(lines, 'init').exit, { id: 99 }), 'it refers to call 99'],
    ['a bad value', (lines) => Object.assign(callIn(lines, 'init').enter, { inputExact: 1 }), 'cannot be used'],
  ])('%s is refused', async (_, change, message) => {
    const file = await record()
    edit(file, change)
    await expect(replayTest(file)).rejects.toThrow(message)
  })

  test('a changed binary is refused, and the right one can be named instead', async () => {
    const file = await record()
    const folder = file.replace('.jsonl', '.files')
    writeFileSync(join(folder, readdirSync(folder)[0]), await guest())
    const { seq } = linesOf(file).find(({ type }) => type === 'plugin')
    await expect(replayTest(file)).rejects.toThrow(`entry ${seq}: the binary of probe cannot be used`)
    const { fuel } = await replayTest(file, { with: 'test/plugins/probe-rust' })
    expect(fuel.replayed).toBe(fuel.recorded)
  })

  test('a call that the journal ends in is run as far as it goes', async () => {
    const file = await record()
    edit(file, (lines) => lines.splice(callIn(lines, 'probe.call').exit.seq))
    expect((await replayTest(file)).notes).toEqual([expect.stringContaining('probe.call, at entry')])
  })
})

describe('a new build', () => {
  const build = async (invoke) =>
    pluginFolder({ name: 'app', capabilities: ['app.run'], permissions: ['kv'] }, await guest(invoke))
  const GET = '(return (call $call (text "kv.get") (json "{\\"key\\":\\"a\\"}")))'
  const SET = '(drop (call $call (text "kv.set") (json "{\\"key\\":\\"a\\",\\"value\\":1}")))'
  const record = () =>
    recorded(async (host) => {
      await host.load(await build(SET + GET))
      for (const input of [1, 2]) await host.call('app.run', input)
    })

  test.each([
    ['logs', `(drop (call $call (text "log.write") (json "{\\"message\\":\\"hi\\"}"))) ${SET} ${GET}`, []],
    ['reads the clock', `(drop (call $call (text "clock.now") (json "null"))) ${SET} ${GET}`, []],
    [
      'orders its keys otherwise',
      SET.replace('\\"key\\":\\"a\\",\\"value\\":1', '\\"value\\":1,\\"key\\":\\"a\\"') + GET,
      [],
    ],
    ['returns something else', `${SET} (return (call $ok (json "2")))`, ['result', 'result']],
    ['writes something else', SET.replace(':1', ':2') + GET, ['host call', 'host call']],
    ['crashes', '(unreachable)', ['result', 'result']],
  ])('that %s', async (_, invoke, changes) => {
    const file = await record()
    const report = await replayTest(file, { with: await build(invoke) }).catch((fault) => fault.details)
    expect(report.differences.map(({ what }) => what)).toEqual(changes)
    const began = linesOf(file).flatMap(({ name, type, seq }) => (type === 'enter' && name === 'app.run' ? seq : []))
    if (changes.length) expect(report.differences.map((difference) => difference.began)).toEqual(began)
    else expect(report.fuel.replayed).toBeGreaterThanOrEqual(report.fuel.recorded)
  })

  test('that leaves a host call out is noted', async () => {
    const { notes, fuel } = await replayTest(await record(), { with: join(await build(GET), 'plugin.wasm') })
    expect(notes).toEqual(['In app.run, the new build left out a use of kv.set.'])
    expect(fuel.replayed).toBeLessThan(fuel.recorded)
  })

  test('that is of no plugin in the journal is refused', async () => {
    await expect(replayTest(await record(), { with: 'test/plugins/echo' })).rejects.toThrow('It has app: write NAME=')
  })

  test.each(['go', 'ts'])('in %s does what the one in Rust did', async (language) => {
    const file = await recorded(async (host) => {
      await host.load(probeFolder('probe'), { as: 'tenant' })
      const calls = [20, 1].map((ms) => ({ capability: 'timer.sleep', input: { ms } }))
      for (const action of ['count', 'count', 'parallel']) await host.call(`tenant/probe.${action}`, { calls })
    })
    expect(await replayTest(file, { with: `test/plugins/probe-${language}` })).toMatchObject({ replayed: 6 })
  })
})

describe('a long recording', () => {
  const partsOf = (file) => {
    const folder = file.replace('.jsonl', '.files')
    return readdirSync(folder).flatMap((name) => (name.startsWith('part') ? join(folder, name) : []))
  }
  const cases = LANGUAGES.flatMap((language, index) => [
    [language, 'single', PLACEMENTS[index % PLACEMENTS.length]],
    [language, 'per-call', PLACEMENTS[(index + 1) % PLACEMENTS.length]],
  ])

  test.each(cases)('of a %s plugin (%s, %s) has parts that replay alone', async (language, instances, placement) => {
    const work = async (host) => {
      await host.load(probeFolder('probe', { instances }, language), { placement })
      for (let times = 0; times < 12; times++) await host.call(times % 3 ? 'probe.count' : 'probe.random')
    }
    const file = await recorded(work, { record: { segment: 3000 } })
    const whole = await replayTest(file)
    const parts = partsOf(file).filter((part) => linesOf(part).some(({ type }) => type === 'enter'))
    expect(parts.length).toBeGreaterThan(1)
    renameSync(file, join(file, '../alone.jsonl'))
    let replayed = linesOf(join(file, '../alone.jsonl')).filter(({ type }) => type === 'exit').length
    for (const part of parts) {
      const report = await replayTest(part, { placement })
      expect(report.notes).toEqual([])
      replayed += report.replayed
    }
    expect(replayed).toBe(whole.replayed)
  })

  test('rotates while calls are under way', async () => {
    const work = async (host) => {
      await host.load(probeFolder('pool', { instances: 'pool' }))
      const nap = (_, index) => host.call('pool.call', { capability: 'timer.sleep', input: { ms: index % 5 } })
      await Promise.all(Array.from({ length: 40 }, nap))
    }
    const file = await recorded(work, { record: { segment: 5000 } })
    const whole = await replayTest(file)
    const [second] = partsOf(file).sort()
    const { replayed } = await replayTest(second)
    rmSync(second)
    expect(await replayTest(file)).toMatchObject({ replayed: whole.replayed - replayed, notes: [] })
  })

  test('of an instance that cannot be copied replays from its first part', async () => {
    const parts = { declarations: '(table $t 1 funcref)', invoke: '(table.set $t (i32.const 0) (ref.null func))' }
    const work = async (host) => {
      await host.load(pluginFolder({ name: 'app', capabilities: ['app.run'] }, await guest(parts)))
      for (let times = 0; times < 12; times++) await host.call('app.run')
    }
    const file = await recorded(work, { record: { segment: 3000 } })
    expect(await replayTest(file)).toMatchObject({ replayed: 15, notes: [] })
    await expect(replayTest(partsOf(file).sort()[0])).rejects.toThrow('its state is in an earlier part')
  })

  test('that is automatic replays from its first part through the rest', async () => {
    const host = await testHost({ record: { segment: 3000 } })
    const first = host.journal.file
    await host.load(probeFolder('probe'))
    for (let times = 0; times < 12; times++) await host.call('probe.count')
    await host.close()
    expect(host.journal.file).not.toBe(first)
    expect(await replayTest(first)).toMatchObject({ replayed: 15 })
  })

  test('that is automatic keeps within its size, and its last part replays', async () => {
    const host = await testHost({ record: { segment: 4000, maxSize: '3MiB' } })
    await host.load(probeFolder('probe'))
    for (let times = 0; times < 120; times++) {
      await host.call('probe.count')
      await host.journal.flush()
    }
    const { file } = host.journal
    await host.call('probe.count')
    await host.close()
    expect(linesOf(file)[0].part).toBeGreaterThan(10)
    expect(readdirSync(join(file, '..')).filter((name) => name.endsWith('.jsonl')).length).toBeLessThan(8)
    expect((await replayTest(file)).notes).toEqual([])
  })
})
