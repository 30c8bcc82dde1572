import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { replayTest } from 'mortise/testing'
import { expect, onTestFinished, test } from 'vitest'
import { JOURNAL } from '../../host/journal/entries.ts'
import { LogReader } from '../../host/journal/log.ts'
import { VALUE } from '../../host/journal/spelling.ts'
import { start } from '../cli/mortise.ts'
import { ROOT, tempFolder, testHost } from '../support/host.ts'

/** Makes calls for ever, some of them large, and prints the name of the last one after each flush. */
const WRITER = `
  import { writeSync } from 'node:fs'
  import { createHost } from 'mortise'
  const [file, run] = process.argv.slice(1)
  const host = await createHost({ record: { file, segment: '1GiB' } })
  await host.use({ name: 'work', version: '1.0.0', start: (ctx) => ctx.provide('work.do', (input) => input) })
  for (let count = 1; ; count++) {
    await host.call('work.do', String(count).padEnd(count % 7 ? 500 : 40_000), { traceId: run + '-' + count })
    if (count % 5) continue
    await host.journal.flush()
    writeSync(1, count + '\\n')
  }`

async function startWriter(file, run) {
  const child = spawn(process.execPath, ['--input-type=module', '-e', WRITER, file, run], { cwd: ROOT })
  let printed = ''
  child.stdout.on('data', (chunk) => {
    printed += chunk
  })
  child.stderr.pipe(process.stderr)
  const closed = once(child, 'close')
  await Promise.race([once(child.stdout, 'data'), closed])
  return async () => {
    child.kill('SIGKILL')
    expect(await closed).toEqual([null, 'SIGKILL'])
    return Number(printed.trimEnd().split('\n').at(-1))
  }
}

test('after kill -9 at 100 moments, the journal opens with all that was flushed', { timeout: 180_000 }, async () => {
  const lane = async (file) => {
    const flushed = []
    for (let run = 0; run < 25; run++) {
      const kill = await startWriter(file, String(run))
      await setTimeout((run * 7) % 20)
      for (let count = await kill(); count > 0; count--) flushed.push(`${run}-${count}`)
    }
    const calls = [...new LogReader(file, JOURNAL)].filter((line) => line.type === 'call' && VALUE.read(line))
    const traces = new Set(calls.map(({ trace }) => trace))
    expect(flushed.length).toBeGreaterThanOrEqual(125)
    expect(flushed.filter((trace) => !traces.has(trace))).toEqual([])
  }
  await Promise.all(Array.from({ length: 4 }, () => lane(join(tempFolder(), 'run.jsonl'))))
})

test('a second process cannot write a journal until the first has gone', async () => {
  const record = join(tempFolder(), 'run.jsonl')
  const kill = await startWriter(record, 'first')
  const refusal = await testHost({ record }).catch((fault) => fault)
  await kill()
  expect(refusal).toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('is being written by process'),
  })
  await (await testHost({ record })).close()
})

test('a call that holds the thread until the process is killed is in the journal, and replays', async () => {
  const file = join(tempFolder(), 'run.jsonl')
  const input = '{"capability": "clock.now", "times": 1e9}'
  const flags = ['--placement', 'sync', '--record', file]
  const { child, ended } = start(['call', 'test/plugins/probe-rust', 'probe.repeat', input, ...flags])
  onTestFinished(() => child.kill('SIGKILL'))
  await expect.poll(() => readFileSync(file, 'utf8'), { timeout: 20_000 }).toContain('"type":"ask"')
  child.kill('SIGKILL')
  await ended
  expect((await replayTest(file)).notes).toEqual([expect.stringMatching(/^probe.repeat, at entry \d+, had not ended/)])
})
