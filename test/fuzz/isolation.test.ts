import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { expect, test, vi } from 'vitest'
import { Targets } from '../../host/fuzz/isolation/guests/targets.ts'
import { KINDS } from '../../host/fuzz/isolation/kinds.ts'
import { nestedIn } from '../../host/fuzz/isolation/lab.ts'
import { Random } from '../../host/fuzz/random.ts'
import { ROOT, tempFolder } from '../support/host.ts'
import { BREAKS, changesOf, fuzzCopy } from './breaks.ts'

const run = promisify(execFile)

// Each takes under ten seconds of the processor's time, and much longer by the clock on a busy machine.
vi.setConfig({ testTimeout: 180_000 })

test.each([
  [26, 2000, ['inline', 'worker', 'sync']],
  [20, 600, ['worker', 'sync']],
])('on Node %i, %i cases of every kind run clean, and leave no file', async (version, runs, placements) => {
  const TMPDIR = tempFolder()
  const args = ['dist/host/cli/main.js', 'fuzz', '--isolation', '--seed', '1', '--runs', String(runs), '--json']
  const node = join(ROOT, `.toolchains/node${version}/bin/node`)
  const { stdout } = await run(node, args, { cwd: ROOT, env: { TMPDIR } }).catch((error) => error)
  const { cases, reached, breach } = JSON.parse(stdout)
  expect(breach).toBeUndefined()
  expect(Object.keys(cases)).toEqual(KINDS)
  expect(Object.values(cases).reduce((sum, count) => sum + count)).toBe(runs)
  for (const placement of placements)
    expect(reached).toHaveProperty([`guests of the kind plugin in the placement ${placement}`])
  expect(readdirSync(TMPDIR)).toEqual([])
})

test('a module that cannot start even without the meter is no finding', async () => {
  const report = await fuzzCopy([], ['--seed', '1', '--only', 'binaryen', '--from', '19', '--runs', '1'])
  expect([report.breach, report.cases]).toEqual([undefined, { binaryen: 1 }])
})

test('every break still applies to the build', () => {
  for (const one of BREAKS) expect(changesOf(one)).not.toHaveLength(0)
})

test.each([
  ['no check on table.grow', 'growth'],
  ['a fill with the wrong byte', 'flow'],
  ['a symlink followed', 'calls'],
  ['grants not checked', 'manifest'],
])('%s is found, and its case fails again by itself', async (name, kind) => {
  const one = BREAKS.find(([other]) => other === name)
  const flags = ['--seed', '1', '--only', kind]
  const { breach } = await fuzzCopy(changesOf(one), [...flags, '--runs', '2000'])
  expect(breach.message).toMatch(one[3])
  const again = await fuzzCopy(changesOf(one), [...flags, '--from', String(breach.number), '--runs', '1'])
  expect(again.breach).toEqual(breach)
})

test("with no check at all, a guest's paths and URLs would still lead only to the fuzzer's own", () => {
  const ports = { open: 40_001, plain: 40_002, closed: 40_003 }
  const mounts = nestedIn('/lab')
  const places = new Set<string>()
  for (let seed = 0; seed < 300; seed++) {
    const targets = new Targets(new Random(seed), mounts, ports)
    // Each path may begin where the last one ended, so the worst is to go on from the highest so far.
    let highest = mounts
    for (let left = 100; left > 0; left--) {
      const path = resolve(highest, decodeURIComponent(targets.path()).replaceAll('\\', '/'))
      if (path.split('/').length < highest.split('/').length) highest = path
      const { protocol, host, pathname } = new URL(targets.url())
      places.add(path.split('/')[1]).add(protocol === 'file:' ? pathname.split('/')[1] : host)
    }
  }
  expect([...places].sort()).toEqual([...Object.values(ports).map((port) => `127.0.0.1:${port}`), 'lab'])
})
