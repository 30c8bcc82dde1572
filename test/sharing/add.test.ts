import { createHash } from 'node:crypto'
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import { pack } from '../../host/platform/packed.ts'
import { mortise, probe, ROOT } from '../cli/mortise.ts'
import { folderWith } from '../project/folder.ts'
import { registry, serving } from './servers.ts'

vi.setConfig({ testTimeout: 60_000 })

const PROBE = readFileSync(`${ROOT}test/plugins/probe-rust/plugin.wasm`)
const packed = (fields = {}) =>
  pack(PROBE, {
    name: 'shop',
    version: '1.0.0',
    entrypoint: 'plugin.wasm',
    capabilities: ['shop.echo', 'shop.call'],
    ...fields,
  })
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex')
const refused = (message) => ({ status: 1, stderr: expect.stringMatching(message) })

function project(files = {}, env = {}) {
  const cwd = folderWith(files)
  const text = (file) => readFileSync(join(cwd, file), 'utf8')
  const run = (...args) => mortise(args, { cwd, env })
  return {
    cwd,
    text,
    run,
    at: (file) => join(cwd, file),
    entries: () => parse(text('mortise.yaml')).plugins,
    async ok(...args) {
      const result = await run(...args)
      expect(result.status, result.stderr).toBe(0)
      return result
    },
  }
}

test('packing gives the same bytes wherever it is done, and the file loads by itself', async () => {
  const { ok, at } = project({ ...probe('a', 'shop'), ...probe('b/c', 'shop', '# A comment\n') })
  await Promise.all([ok('pack', 'a'), ok('pack', 'b/c', '--out', 'other.wasm')])
  await ok('pack', 'other.wasm', '--out', 'twice.wasm')
  const hashes = ['a/shop.wasm', 'other.wasm', 'twice.wasm'].map((file) => sha256(readFileSync(at(file))))
  expect(new Set(hashes).size).toBe(1)
  expect((await ok('call', 'other.wasm', 'shop.echo', '7')).stdout).toBe('7\n')
})

test('a file is added, listed, called, refused once it changes, and removed', async () => {
  const bytes = packed({ permissions: ['env:A', 'env:B'] })
  const { ok, run, at, entries, text } = project({ 'in/x.wasm': bytes })
  const { stderr } = await ok('add', 'in/x.wasm', '--grant', 'env:A')
  expect(stderr).toMatch(
    /env:B +read the environment variable B.*It is granted\n {2}env:A\n\nIt is not granted\n {2}env:B/s,
  )
  expect(entries()).toEqual([{ name: 'shop', path: 'plugins/shop.wasm', source: './in/x.wasm', grant: ['env:A'] }])
  expect((await ok('list')).stdout).toBe(
    `shop  1.0.0  ./in/x.wasm  pinned to ${sha256(bytes).slice(0, 12)}\n  granted: env:A\n  not granted: env:B\n`,
  )
  expect((await ok('call', 'shop', 'shop.echo', '1')).stdout).toBe('1\n')

  appendFileSync(at('plugins/shop.wasm'), Uint8Array.of(0, 2, 1, 97))
  for (const word of ['shop', 'plugins/shop.wasm']) {
    expect(await run('call', word, 'shop.echo', '1')).toMatchObject(refused(/has changed since it was pinned/))
  }
  expect(await run('bundle', '--out', 'out')).toMatchObject(refused(/has changed since it was pinned/))
  const listing = await run('list', '--json')
  expect([listing.status, JSON.parse(listing.stdout).plugins[0].fault.code]).toEqual([1, 'invalid-plugin'])

  await ok('remove', 'shop')
  expect([entries(), JSON.parse(text('mortise.lock')).plugins, readdirSync(at('plugins'))]).toEqual([[], {}, []])
  expect(existsSync(at('in/x.wasm'))).toBe(true)
})

test('a lock file that is lost, damaged or newer does not turn the check off', async () => {
  const { ok, run, at, text } = project({ 'x.wasm': packed() })
  await ok('add', 'x.wasm')
  writeFileSync(at('mortise.lock'), `\ufeff${text('mortise.lock').replaceAll('\n', '\r\n')}`)
  await ok('call', 'shop', 'shop.echo')
  for (const [lock, message] of [
    ['<<<<<<< HEAD', /is damaged/],
    ['{"version":1,"plugins":{"plugins/shop.wasm":{}}}', /is damaged/],
    ['{"version":2}', /Update Mortise/],
    [undefined, /mortise.yaml:2: mortise.lock has no hash/],
  ]) {
    if (lock) writeFileSync(at('mortise.lock'), lock)
    else rmSync(at('mortise.lock'))
    expect(await run('call', 'shop', 'shop.echo')).toMatchObject(refused(message))
  }
  await ok('add', 'shop')
  await ok('call', 'shop', 'shop.echo')
})

test('an update shows what it newly asks for, and gets it neither from all nor from a wide grant', async () => {
  const { ok, at, entries } = project({ 'x.wasm': packed({ permissions: ['env:A'], uses: ['crm.read'] }) })
  await ok('add', 'x.wasm', '--grant', 'all', '--grant', 'use:crm.*')
  writeFileSync(
    at('x.wasm'),
    packed({ version: '2.0.0', permissions: ['env:A', 'env:B'], uses: ['crm.read', 'crm.erase'] }),
  )
  const { stderr } = await ok('add', 'shop')
  expect(stderr).toMatch(/newly asks for\n {2}env:B .*\n {2}use:crm.erase .*\n\nThese grants .*\n {2}use:crm\.\*/)
  expect(entries()[0].grant).toEqual(['env:A', 'use:crm.read'])
  await ok('add', 'x.wasm', '--grant', 'env:B')
  expect(entries()).toMatchObject([{ grant: ['env:A', 'use:crm.read', 'env:B'] }])
})

test('a plugin from elsewhere does not take the place of one whose name it claims', async () => {
  const { ok, run, entries } = project({ 'x.wasm': packed(), 'y.wasm': packed({ version: '9.0.0' }) })
  await ok('add', 'x.wasm')
  expect(await run('add', 'y.wasm')).toMatchObject(refused(/has another shop/))
  await ok('add', 'y.wasm', '--as', 'other')
  expect(entries().map(({ name }) => name)).toEqual(['shop', 'other'])
  expect((await ok('call', 'other', 'shop.echo', '2')).stdout).toBe('2\n')
})

test('data outlasts remove, unless it is purged', async () => {
  const { ok } = project({ 'x.wasm': packed({ permissions: ['kv'] }) })
  const kv = (capability, input) => ok('call', 'shop', 'shop.call', JSON.stringify({ capability, input }))
  await ok('add', 'x.wasm')
  await kv('kv.set', { key: 'a', value: 'kept' })
  for (const flags of [[], ['--purge']]) {
    await ok('remove', 'shop', ...flags)
    await ok('add', 'x.wasm')
    expect((await kv('kv.get', { key: 'a' })).stdout.includes('kept')).toBe(flags.length === 0)
  }
})

test.each([
  [['add', 'notes.txt'], /notes.txt is not WebAssembly/],
  [['add', 'none.wasm'], /does not exist/],
  [['add', 'x.wasm', '--grant', 'env:HOME'], /does not ask for env:HOME/],
  [['add', 'x.wasm', '--hash', 'ab'], /and not ab/],
  [['add', 'x.wasm', '--as', 'mine'], /plugins\/mine.wasm is already there/],
  [['add', 'npm:shop@file:.'], /not a package of a registry/],
  [['add', 'npm:--help'], /not a package of a registry/],
  [['remove', 'shop'], /has no plugin shop/],
])('%j is refused, and writes nothing', async (args, message) => {
  const { run, cwd } = project({ 'notes.txt': 'hi', 'x.wasm': packed(), 'plugins/mine.wasm': '' })
  expect(await run(...args)).toMatchObject(refused(message))
  expect(readdirSync(cwd).sort()).toEqual(['notes.txt', 'plugins', 'x.wasm'])
})

test('a URL is fetched through its redirects, and a bare binary is named after its file', async () => {
  const origin = await serving(({ url }, response) => {
    const location = { '/loud.wasm?v=1': '/file', '/loop': '/loop' }[url]
    if (location) response.writeHead(302, { location }).end()
    else if (url === '/file') response.end(readFileSync(`${ROOT}test/peers/extism-echo/peer.wasm`))
    else if (url === '/huge') response.writeHead(200, { 'content-length': 2 ** 30 }).write('a')
    else response.writeHead(404).end()
  })
  const { ok, run, entries } = project()
  expect(await run('add', `${origin}/none`)).toMatchObject(refused(/answered 404/))
  expect(await run('add', `${origin}/loop`)).toMatchObject(refused(/redirects more than/))
  expect(await run('add', `${origin}/huge`)).toMatchObject(refused(/larger than 128 MiB/))
  await ok('add', `${origin}/loud.wasm?v=1`, '--grant', 'kv')
  expect(entries()).toMatchObject([{ name: 'loud', grant: ['kv'] }])
  expect((await ok('call', 'loud', 'echo', 'hi')).stdout).toBe('hi\n')
})

describe('npm', () => {
  test('a range is resolved and later updated, and no script runs', async () => {
    const { put, env } = await registry()
    const { ok, at } = project({}, env)
    const scripts = Object.fromEntries(
      ['preinstall', 'install', 'postinstall', 'prepare', 'prepack'].map((name) => [name, `touch ${at('ran')}`]),
    )
    const publish = (version) =>
      put({ name: '@acme/shop', version, mortise: './out/x.wasm', scripts }, { 'out/x.wasm': packed({ version }) })
    for (const version of ['1.0.0', '2.0.0']) await publish(version)
    expect((await ok('add', 'npm:@acme/shop@^1')).stderr).toContain('Added shop 1.0.0.')
    await publish('1.1.0')
    expect((await ok('add', 'shop')).stderr).toContain('Updated shop 1.1.0.')
    expect(readdirSync(at('.')).sort()).toEqual(['mortise.lock', 'mortise.yaml', 'plugins'])
  })

  test.each([
    [{}, /names no file under "mortise"/],
    [{ mortise: '../../x.wasm' }, /has no file/],
    [{ name: 'other' }, /404/],
  ])('the package %j is refused', async (fields, message) => {
    const { put, env } = await registry()
    await put({ name: 'shop', version: '1.0.0', ...fields })
    expect(await project({}, env).run('add', 'npm:shop')).toMatchObject(refused(message))
  })
})
