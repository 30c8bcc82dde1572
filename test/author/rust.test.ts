import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { createHost } from 'mortise'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { mortise } from '../cli/mortise.ts'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'mortise-rust-')))
const dir = join(root, 'tally')
const env = { CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? resolve('target') }

const guide = readFileSync('docs/rust.md', 'utf8')
const [manifest, source] = ['yaml', 'rust'].map((kind) => guide.split(`\`\`\`${kind}\n`)[1].split('```')[0])

beforeAll(async () => {
  await mortise(['new', dir, '--lang', 'rust', '--no-install'])
  mkdirSync(join(dir, 'node_modules'))
  symlinkSync(resolve('.'), join(dir, 'node_modules/mortise'))
  // With the same versions and target folder as the bundled plugins, their dependencies are not compiled again.
  writeFileSync(join(dir, 'Cargo.lock'), readFileSync('Cargo.lock'))
})
afterAll(() => rmSync(root, { recursive: true }))

function build(yaml, rust) {
  writeFileSync(join(dir, 'manifest.yaml'), yaml)
  writeFileSync(join(dir, 'src/lib.rs'), rust)
  return mortise(['build', dir], { env })
}

async function run(yaml, rust) {
  expect(await build(yaml, rust)).toMatchObject({ status: 0, stderr: expect.stringMatching(/^Built/) })
  const logs = []
  const host = await createHost({ onLog: ({ message }) => logs.push(message) })
  onTestFinished(() => host.close())
  return { host, logs, plugin: await host.load(dir, { grant: 'all' }) }
}

test("the guide's plugin works", { timeout: 180_000 }, async () => {
  const { host, logs, plugin } = await run(manifest, source)
  expect(await host.call('tally.add', { amount: 3 })).toBe(3)
  await expect(host.call('tally.add', { amount: 101 })).rejects.toMatchObject({
    details: { code: 'too-much', details: 100 },
  })
  await plugin.swap(dir)
  expect(await host.call('tally.add', { amount: 4 })).toBe(7)
  host.emit('day.ended')
  await host.settled()
  expect(logs).toEqual(['The day came to 7'])
})

test.each([
  ['the wrong output', manifest.replace('output: { type: integer }', 'output: { type: string }'), source, /mismatched/],
  ['a renamed field', manifest.replaceAll('amount', 'sum'), source, /does not have a field named `amount`/],
  ['no handler', manifest.replace('listens', '  - tally.reset\nlistens'), source, /missing field `reset`/],
  ['an unknown entry', manifest, source.replace('save:', 'safe:'), /plugin! cannot use this `safe`/],
  ['a bad schema', manifest.replace('type: integer', 'type: int'), source, /manifest.yaml:6: The schema is not valid/],
  [
    'a table with another id',
    manifest,
    source.replace('Capabilities { add }', '{ "tally.ad" => add }'),
    /tally.add is in the manifest. Give it a handler.*\ntally.ad has a handler/,
  ],
])('%s does not build', async (_, yaml, rust, message) => {
  expect(await build(yaml, rust)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) })
})

test('generated types carry every kind of schema, whatever its names', async () => {
  const schema = {
    type: 'object',
    description: 'Ends a comment */\nand "quotes"\r',
    required: ['type', 'blob', 'when', 'kind', 'maybe', 'needed'],
    properties: {
      type: { type: 'number' },
      'max-size': { type: 'integer' },
      maxSize: { type: 'integer' },
      '7 "é\\': { type: 'boolean' },
      blob: { type: 'string', format: 'binary' },
      when: { type: 'string', format: 'date-time' },
      kind: { enum: ['self', 'a-b', 'a_b', ''] },
      maybe: { type: ['string', 'null'] },
      needed: {},
      scores: { type: 'object', additionalProperties: { type: 'number' } },
      either: { anyOf: [{ type: 'string' }, { type: 'integer' }] },
      next: { $ref: '#' },
      children: { type: 'array', items: { $ref: '#' } },
    },
  }
  const capabilities = [{ id: 'tally.match', input: schema, output: schema }]
  const { host } = await run(
    JSON.stringify({ name: 'tally', version: '0.1.0', entrypoint: 'plugin.wasm', capabilities }),
    `mod generated;
    mortise::plugin! { capabilities: generated::Capabilities { match_: |input| mortise::Value::of(&input)?.to() } }`,
  )
  const leaf = { type: 1, blob: Uint8Array.of(1), when: new Date(9), kind: '', maybe: null, needed: null }
  const rest = { 'max-size': 2n ** 62n, maxSize: -1, '7 "é\\': true, scores: { a: 0.5 }, either: 3, kind: 'a_b' }
  const value = { ...leaf, ...rest, next: leaf, children: [leaf] }
  expect(await host.call('tally.match', value)).toEqual(value)

  for (const when of ['0000-01-01T00:00:00Z', '1900-03-01T12:30:00-08:00', '2000-12-31T23:59:59.25+05:45']) {
    expect((await host.call('tally.match', { ...leaf, when })).when).toEqual(new Date(when))
  }
  await expect(host.call('tally.match', { ...leaf, when: 'soon' })).rejects.toThrow('expected a date such as')
})

test("the examples in the SDK's own documentation hold", { timeout: 180_000 }, async () => {
  const { stdout } = await promisify(execFile)('cargo', ['test', '--doc', '--locked', '--package', 'mortise'])
  expect(stdout).toMatch(/ok\. [1-9]\d* passed; 0 failed/)
})
