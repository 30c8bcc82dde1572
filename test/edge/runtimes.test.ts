import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { RUNAWAYS } from '../../host/fuzz/isolation/guests/runaways.ts'
import { kvSuite } from '../services/kv-suite.ts'
import { testHost } from '../support/host.ts'
import { borrowStore } from './borrowed-store.ts'
import { startServer, writeProject } from './fixtures.ts'
import { appFrom, MORTISE, RUNTIMES, type Runner, run } from './runtimes.ts'

const LANGUAGES = ['rust', 'go', 'ts']
const each = (name: string) => LANGUAGES.map((language) => `${name}, ${language}`)

/** These give the same values, faults and fuel everywhere. */
const SAME = [
  ...each('inline'),
  ...each('sync'),
  ...each('grants'),
  'schemas',
  'kinds',
  'runaways',
  'undeclared',
  'dependencies',
  'events',
  'kv',
  'http',
]

const folder = appFrom('test/edge/app')
const [near, far] = [await startServer(), await startServer()]
const facts = { near: near.origin, far: far.origin, runaways: RUNAWAYS.map(([name]) => name) }
let node: Awaited<ReturnType<Runner['run']>>

beforeAll(async () => {
  await writeProject(folder, new URL(near.origin).host)
  await run([process.execPath, MORTISE, 'bundle', '--out', 'bundle'], folder)
  node = await (await RUNTIMES.Node(folder)).run({ ...facts, scenarios: SAME })
})

afterAll(() => {
  near.close()
  far.close()
  rmSync(folder, { recursive: true })
})

describe('Node, to which the others are held,', () => {
  test.each([...each('inline'), ...each('sync')])('answers and stops %s', (name) => {
    const ends = ['ok', 'ok', 'ok', 'ok', 'failed', 'out-of-fuel', 'out-of-memory', 'ok']
    expect(node[name].map(({ code = 'ok', fuel }) => fuel > 0 && code)).toEqual(ends)
  })

  test.each(each('grants'))('enforces %s', (name) => {
    const denied = ['denied', expect.any(String)]
    expect(node[name]).toEqual(['trusted', 'red', 200, ...Array(7).fill(denied)])
  })

  test.each(RUNAWAYS)('stops %s', (name, _, code) => {
    expect(node.runaways[name]).toMatchObject({ code, next: 'still here' })
  })

  test.each([
    [
      'schemas',
      {
        calls: [{ value: '<h1>Hi</h1>\n' }, { code: 'invalid-input' }, { value: 'abab' }, { code: 'invalid-input' }],
        config: { keep: 1000 },
      },
    ],
    [
      'kinds',
      {
        unmet: 2,
        calls: [
          { value: expect.stringContaining('7') },
          { code: 'invalid-input' },
          ...[1, 2].flatMap(() => [{ value: 'more' }, { code: 'failed' }]),
        ],
      },
    ],
    ['undeclared', Array(3).fill({ code: 'denied' })],
    ['dependencies', [expect.stringContaining('the version here is 1.0.0'), 'started']],
    ['events', { slept: { ok: true }, seen: ['task.done', 'task.asked'] }],
    [
      'kv',
      {
        order: ['a', 'a\0', 'a/1', 'a/2', 'b', '\ufeffa', '\uffff', '😀'],
        winners: 1,
        full: 'too-large',
        job: 5,
        kept: ['a'],
        purged: [],
      },
    ],
    [
      'http',
      {
        post: [200, 'POST ping'],
        secret: [200, expect.not.stringContaining('sesame')],
        gzip: [200, 'unpacked'],
        bomb: 'httpBody',
        odd: 'bad-encoding',
        silent: 'httpSilence',
        stream: 'hello',
      },
    ],
  ])('does as expected in %s', (name, expected) => {
    expect(node[name]).toMatchObject(expected)
  })
})

const FOLLOWS = ['ok', 'denied']
const TURNS = ['cancelled', 'timeout']
const PROJECT = {
  failures: [],
  granted: ['env:COLOUR'],
  fuel: 1e8,
  idle: 'Infinity',
  config: { note: '</script>', keep: 1000 },
}
const WHOLE = {
  addresses: 'denied',
  files: 'kept',
  redirects: FOLLOWS,
  'a large value': 'ok',
  turns: TURNS,
  threads: [true, 'timeout'],
}

/** What differs from one runtime to the next, as the table in docs/edge.md has it. */
const OWN = {
  workerd: {
    files: 'unavailable',
    redirects: FOLLOWS,
    'a large value': 'too-large',
    project: PROJECT,
    hoarding: ['ok', 'ok', 'storage', 'overloaded'],
    defaults: [
      ['out-of-fuel', 5e8],
      ['out-of-memory', 32 * 2 ** 20],
    ],
  },
  Deno: { redirects: FOLLOWS, 'a large value': 'too-large', turns: TURNS, project: PROJECT },
  Bun: { redirects: FOLLOWS, 'a large value': 'ok', turns: TURNS, project: PROJECT },
  Chromium: { redirects: ['bad-redirect', 'bad-redirect'], 'a large value': 'ok', turns: TURNS, project: PROJECT },
  'mortise on Deno': WHOLE,
  'mortise on Bun': WHOLE,
}

const STORES = { workerd: 'durableObjectStore', Deno: 'denoKvStore', Bun: 'memoryStore', Chromium: 'indexedDbStore' }

describe.each(Object.entries(OWN))('%s', (runtime, own) => {
  const isEdge = own !== WHOLE
  let runner: Runner
  let results: typeof node

  beforeAll(async () => {
    runner = await RUNTIMES[runtime](folder)
    results = await runner.run({
      ...facts,
      scenarios: [...SAME, ...Object.keys(own), ...(isEdge ? ['routes', 'journal'] : [])],
    })
  })
  afterAll(() => runner?.close?.())

  test.each(SAME)('%s is as on Node', (name) => {
    expect(results[name]).toEqual(node[name])
  })

  test.each(Object.entries(own))('%s', (name, expected) => {
    expect(results[name]).toEqual(expected)
  })

  test('nothing reached the server that no plugin is granted', () => {
    expect(far.asked).toEqual([])
  })

  if (isEdge) {
    test('the HTTP routes answer', () => {
      const expected = [
        [200, '<h1>Hi</h1>'],
        [400, 'invalid-input'],
        [401, 'denied'],
        [500, 'out-of-fuel'],
        [200, 'pending'],
        [200, 'markdown'],
        [200, '/call/markdown.render'],
        [202, 'traceId'],
        [403, 'denied'],
        [200, 'stopped'],
        [405, 'takes GET'],
        [200, '"payload":"heard"'],
      ]
      expect(results.routes).toEqual(
        expected.map(([status, part]) => ({ status, body: expect.stringContaining(part) })),
      )
    })

    describe(STORES[runtime], () => {
      let borrowed: Awaited<ReturnType<typeof borrowStore>>
      beforeAll(async () => {
        borrowed = await borrowStore(runner)
        return borrowed.close
      })
      kvSuite(() => testHost({ store: borrowed.empty() }))
    })

    test('its journal replays in Node, to the same fuel', async () => {
      writeFileSync(join(folder, 'run.jsonl'), results.journal)
      const builds = LANGUAGES.flatMap((language) => ['--with', `plugins/${language}`])
      const { stdout } = await run([process.execPath, MORTISE, 'replay', 'run.jsonl', '--json', ...builds], folder)
      const { differences, replayed, fuel } = JSON.parse(stdout)
      expect([differences, replayed >= 18, fuel.replayed > 3e7, fuel.replayed]).toEqual([[], true, true, fuel.recorded])
    })
  }

  if (runtime === 'Chromium') {
    test('nothing met the content security policy', () => {
      expect(results.violations).toEqual([])
    })
  }

  if (runtime === 'workerd') {
    test('requests that overlap, and end with their hosts open, do not hold each other up', async () => {
      const request = () => runner.run({ plain: true, scenarios: ['hurried'] })
      const answers = [await request(), ...(await Promise.all([request(), request(), request()])), await request()]
      expect(answers.map(({ hurried }) => hurried.faults)).toEqual([0, 0, 0, 0, 0])
    })
  }
})
