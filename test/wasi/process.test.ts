import { describe, expect, test } from 'vitest'
import { goGuest, WAYS } from './guests.ts'

const lines = (host) =>
  host.logs.filter(({ message }) => message !== 'initialised').map((one) => [one.level, one.message])

describe.each(WAYS)('WASI %s in the %s placement', { timeout: 60_000 }, (...way) => {
  test('logs stdout and stderr by lines, from a start function on', async () => {
    const { host, run } = await goGuest(way)
    await run(['stdout', 'one\r\n\ntw'], ['stderr', 'bad \x1b[2J\n'], ['stdout', 'o\nunfinished'])
    await run(['stdout', '€😀', '3000'])
    expect(host.logs[0]).toMatchObject({ plugin: 'wasi', level: 'info', message: 'initialised' })
    const all = lines(host)
    expect(all.slice(0, 4)).toEqual([
      ['info', 'one'],
      ['warn', expect.stringMatching(/^bad [ -~\ufffd]+2J$/)],
      ['info', 'two'],
      ['info', 'unfinished'],
    ])
    expect(all.slice(4).map(([, message]) => message.length)).toEqual([8191, 809])
    expect(all[4][1] + all[5][1]).toBe('€😀'.repeat(3000))
  })

  test('drops a flood of output, and the guest goes on', async () => {
    const { host, run } = await goGuest(way)
    expect(await run(['stdout', 'line\n', '200000'], 'stdin')).toEqual([1_000_000, ''])
    expect(host.logs.length).toBeGreaterThan(900)
    expect(host.logs.length).toBeLessThan(10_000)
  })

  test('tells the time, and sleeps where it can wait', async () => {
    const { run } = await goGuest(way)
    const before = Date.now()
    const [now] = await run('now')
    expect(now).toBeGreaterThanOrEqual(before - 1)
    expect(now).toBeLessThanOrEqual(Date.now() + 1)
    if (way[1] === 'sync') await expect(run('sleep - 200')).rejects.toMatchObject({ code: 'unavailable' })
    else expect((await run('sleep - 30'))[0]).toBeGreaterThanOrEqual(30)
  })

  test.each([
    [['panic the-reason'], /panic: the-reason\ngoroutine/],
    [['exit - 0'], /exited with the status 0$/],
    [['stderr goodbye', 'exit - 1'], /exited with the status 1\. Its last line on stderr was: goodbye$/],
  ])('%j ends the call in a trap', async (commands, message) => {
    const { run } = await goGuest(way)
    await run('stderr earlier')
    await expect(run(...commands)).rejects.toMatchObject({ code: 'trap', message: expect.stringMatching(message) })
  })

  test.each([
    ['neither declared nor granted', [], [], ''],
    ['declared only', ['env:COLOUR'], [], ''],
    ['granted only', [], ['env:COLOUR'], ''],
    ['declared and granted', ['env:COLOUR'], ['env:COLOUR'], 'green'],
  ])('a variable that is %s', async (_, permissions, grant, seen) => {
    const { run } = await goGuest(way, { manifest: { permissions }, grant, env: { COLOUR: 'green' } })
    expect(await run('env COLOUR', 'env PATH')).toEqual([seen, ''])
  })
})
