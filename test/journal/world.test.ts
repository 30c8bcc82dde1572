// One run that uses everything, replayed where none of that is to be had.
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { replayTest } from 'mortise/testing'
import { expect, onTestFinished, test } from 'vitest'
import { PLACEMENTS, probeFolder, ROOT, tempFolder, testHost, WAITING } from '../support/host.ts'
import { linesOf, recorded } from './recorded.ts'

const LANGUAGES = ['rust', 'go', 'ts']
const SECRET = 'opensesame-0451'
const OTHER_NODES = ['node22', 'node24', 'node26']
  .map((name) => join(ROOT, '.toolchains', name, 'bin/node'))
  .filter((node, index) => existsSync(node) && !process.version.startsWith(`v${22 + 2 * index}.`))

/** It answers with the header that it was sent, secret and all. */
async function mirror() {
  const server = createServer(({ headers }, response) => response.end(`${Math.random()} ${headers.authorization}`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.listening && server.close())
  return { server, address: `127.0.0.1:${server.address().port}` }
}

async function useEverything(host, placement, address) {
  const permissions = ['kv', 'fs:write:work', 'fs:read:work', `net:${address}`, 'secret:KEY']
  for (const name of LANGUAGES) {
    const manifest = {
      permissions,
      uses: LANGUAGES.map((other) => `${other}.*`),
      listens: ['rust.rang', 'go.rang', 'ts.rang'],
      emits: [`${name}.rang`],
    }
    await host.load(probeFolder(name, manifest, name), { placement, grant: 'all', secrets: { KEY: SECRET } })
  }
  for (const [index, name] of LANGUAGES.entries()) {
    const calls = Object.entries({
      'timer.sleep': { ms: 15 },
      'http.fetch': { url: `http://${address}/`, headers: { authorization: '{{secret:KEY}}' } },
      'fs.write': { path: `work/${name}.txt`, data: name },
      'fs.read': { path: 'work/given.txt' },
      'kv.set': { key: 'at', value: new Date() },
      'kv.get': { key: 'at' },
      'clock.now': null,
      'random.bytes': { length: 16 },
      [`${LANGUAGES[(index + 1) % 3]}.random`]: null,
    }).map(([capability, input]) => ({ capability, input }))
    const outcomes = await host.call(`${name}.parallel`, { calls })
    expect(outcomes.filter(({ ok }) => !ok)).toEqual([])
    await host.call(`${name}.emit`, { topic: `${name}.rang`, payload: outcomes })
    await host.settled()
  }
  // Go's standard library, which reaches files, clocks and HTTP through WASI and its own transport.
  await host.load('test/plugins/services-go', { placement, grant: ['env:COLOUR'], env: { COLOUR: 'red' } })
  for (const id of ['services.os', 'services.random']) await host.call(id, '')
  for (const name of LANGUAGES) await host.call(`${name}.seen`)
}

test.each(WAITING)('a run in the %s placement replays with its world gone', async (placement) => {
  const { server, address } = await mirror()
  const work = tempFolder()
  writeFileSync(join(work, 'given.txt'), 'from the disk')
  const original = await recorded((host) => useEverything(host, placement, address), { mounts: { work } })
  server.close()
  renameSync(work, join(tempFolder(), 'gone'))
  const cwd = join(tempFolder(), 'elsewhere')
  renameSync(dirname(original), cwd)
  const file = join(cwd, 'run.jsonl')

  const exits = linesOf(file).filter(({ type }) => type === 'exit')
  const fuel = exits.reduce((sum, exit) => sum + exit.fuel, 0)
  const report = { replayed: exits.length, fuel: { recorded: fuel, replayed: fuel }, differences: [], notes: [] }
  for (const placement of PLACEMENTS) expect(await replayTest(file, { placement })).toEqual(report)
  for (const node of [process.execPath, ...OTHER_NODES.slice(0, 2)]) {
    const args = [join(ROOT, 'dist/host/cli/main.js'), 'replay', 'run.jsonl', '--json']
    expect(JSON.parse((await promisify(execFile)(node, args, { cwd })).stdout)).toEqual(report)
  }
  expect([existsSync(work), readdirSync(cwd).sort()]).toEqual([false, ['run.files', 'run.jsonl']])

  const text = readFileSync(file, 'utf8')
  const bodies = [...text.matchAll(/"\$bytes":"([^"]*)"/g)].map(([, base64]) => atob(base64))
  expect(bodies).toContain('from the disk')
  expect([text, ...bodies].join()).not.toContain(SECRET)
})

test('no mount shows the journal, or what is beside it', async () => {
  const work = tempFolder()
  const host = await testHost({ mounts: { work }, record: join(work, 'run.jsonl') })
  await host.load(probeFolder('reader', { permissions: ['fs:read:work'] }), { grant: 'all' })
  const ask = (capability, path) => host.call('reader.call', { capability, input: { path } })
  expect(await ask('fs.list', 'work')).toEqual({ ok: true, value: [] })
  expect(await ask('fs.read', 'work/run.jsonl')).toMatchObject({ fault: { code: 'denied' } })
  expect(readdirSync(work)).toHaveLength(3)
})
