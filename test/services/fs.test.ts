import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readRange, replaceFile } from '../../host/services/node/files.ts'
import { heard, PLACEMENTS, probeFolder, tempFolder, testHost } from '../support/host.ts'
import { guestIn, guestWith } from './plugin.ts'

const BOTH = ['fs:read:work', 'fs:write:work']
const HIDDEN = [
  '.env',
  '.mortise',
  'app/.env.local',
  'app/prod.env',
  'conf/grants.yaml',
  'mortise.lock',
  'mortise.yaml',
  'var/state',
]

/** Every path under a folder, with what it holds. */
const contentsOf = (folder) =>
  fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const path = join(folder, entry.name)
    return [entry.name, entry.isDirectory() ? contentsOf(path) : entry.isFile() && fs.readFileSync(path, 'latin1')]
  })

/** A project in which all that must be kept from a plugin lies inside its mount, or just outside. */
async function project() {
  const top = fs.realpathSync(tempFolder())
  const work = join(top, 'work')
  const files = [
    'notes.md',
    'docs/a.md',
    'repo/.git/config',
    '../outside/key',
    '../work2/key',
    '.mortise/x',
    'var/state/x',
  ]
  for (const file of [...files, ...HIDDEN.filter((path) => !/\.mortise|state/.test(path))]) {
    fs.mkdirSync(dirname(join(work, file)), { recursive: true })
    fs.writeFileSync(join(work, file), 'old')
  }
  fs.cpSync(probeFolder('other'), join(work, 'plugins/other'), { recursive: true, dereference: true })
  const links = { door: '../outside', leak: '../outside/key', twin: '../work2', alias: '.env', git: 'repo/.git' }
  for (const [name, target] of Object.entries({ ...links, manual: 'docs', void: '../outside/new', via: 'plugins' })) {
    fs.symlinkSync(target, join(work, name))
  }
  const protect = [join(work, 'conf/grants.yaml'), join(work, 'later/grants.yaml')]
  const host = await testHost({ mounts: { work }, dataDir: join(work, 'var/state'), protect })
  await host.load(join(work, 'via/other'), { lazy: true })
  return { top, work, host, use: await guestIn(host, 'shop', [...BOTH, 'tmp']) }
}

test.each(PLACEMENTS)('files are written, read, moved and removed in the %s placement', async (placement) => {
  const use = await guestWith(['data'], { placement })
  await use('fs.mkdir', { path: 'data/box' })
  await use('fs.write', { path: 'data/a', data: 'hello' })
  await use('fs.write', { path: 'data/a', data: ' wörld', append: true })
  await use('fs.write', { path: 'data/box/../a', data: Uint8Array.of(74), offset: 0 })
  expect(await use('fs.read', { path: 'data/a', encoding: 'utf8' })).toBe('Jello wörld')
  expect(await use('fs.read', { path: 'data/a', offset: 10, length: 9 })).toEqual(Uint8Array.of(108, 100))
  await use('fs.truncate', { path: 'data/a', size: 4 })
  await use('fs.rename', { from: 'data/a', to: 'data/box/.env' })
  expect(await use('fs.stat', { path: 'data/box/.env' })).toEqual({
    type: 'file',
    size: 4,
    modified: expect.any(Number),
  })
  expect(await use('fs.list', { path: 'data' })).toEqual([{ name: 'box', type: 'directory' }])
  await use('fs.remove', { path: 'data/box', recursive: true })
  expect(await use('fs.list', { path: 'data/' })).toEqual([])
})

describe('a mount', () => {
  const read = (path) => ['fs.read', { path }]
  const write = (path) => ['fs.write', { path, data: 'new' }]
  const move = (from, to) => ['fs.rename', { from, to }]
  const remove = (path) => ['fs.remove', { path, recursive: true }]
  const everything = (path) => [
    read(path),
    write(path),
    ['fs.write', { path, data: 'new', append: true }],
    ['fs.truncate', { path, size: 0 }],
    ['fs.stat', { path }],
    ['fs.list', { path }],
  ]

  test.each([
    ['dots', ['work/../outside/key', 'work/docs/../../outside/key', '../outside/key'].flatMap(everything)],
    ['an absolute path', ['/work/notes.md', 'C:/work/notes.md'].flatMap(everything)],
    ['a link to a file', everything('work/leak')],
    ['a link to a folder', [...everything('work/door/key'), write('work/door/new'), remove('work/door/key')]],
    ['an error beyond a link', [read('work/door/key/x'), read('work/door/none/x')]],
    ['a link to a folder whose name starts alike', everything('work/twin/key')],
    ['a rename', [move('work/notes.md', 'work/door/n'), move('work/door/key', 'work/key'), move('work', 'work/x')]],
    ["the host's files", [...HIDDEN, 'alias', '.ENV', 'var/state/x'].flatMap((path) => everything(`work/${path}`))],
    ['one that is not there yet', [write('work/docs/mortise.yaml'), move('work/notes.md', 'work/.env.test')]],
    [
      'the folder around one',
      ['app', 'conf', 'var', 'repo', 'plugins'].flatMap((name) => [
        remove(`work/${name}`),
        move(`work/${name}`, 'work/x'),
      ]),
    ],
    ['a folder put where one will be', [move('work/docs', 'work/later')]],
    ['.git', [write('work/repo/.git/config'), write('work/git/config'), ['fs.mkdir', { path: 'work/.Git' }]]],
    ["a plugin's folder", [write('work/plugins/other/manifest.json'), write('work/via/other/new'), remove('work/via')]],
    ['the mount itself', [remove('work'), remove('work/docs/..')]],
  ])('denies, and tells of, %s', async (_, tries) => {
    const { top, host, use } = await project()
    const before = contentsOf(top)
    const denials = heard(host, 'plugin.denied')
    for (const [id, input] of tries) {
      const fault = await use(id, input).catch((fault) => fault)
      expect(fault, `${id} ${JSON.stringify(input)}`).toMatchObject({ code: 'denied' })
      expect(JSON.stringify(fault)).not.toContain(top)
    }
    expect(contentsOf(top)).toEqual(before)
    await expect.poll(() => denials.length).toBe(tries.length)
  })

  test('shows the rest, follows a link that stays inside, and removes a link without its target', async () => {
    const { top, use } = await project()
    for (const path of ['work/manual/a.md', 'work/repo/.git/config']) {
      expect(await use('fs.read', { path, encoding: 'utf8' })).toBe('old')
    }
    const names = (await use('fs.list', { path: 'work' })).map(({ name }) => name)
    expect([names.includes('notes.md'), names.filter((name) => HIDDEN.includes(name))]).toEqual([true, []])
    await use('fs.remove', { path: 'work/door', recursive: true })
    expect(fs.readdirSync(join(top, 'outside'))).toEqual(['key'])
  })

  test("gives the system's code for a failure, and none of its paths", async () => {
    const { top, work, use } = await project()
    execFileSync('mkfifo', [join(work, 'pipe')])
    fs.writeFileSync(join(work, 'binary'), Uint8Array.of(255))
    for (const [code, id, input] of [
      ['ENOENT', ...read('work/none')],
      ['ENOENT', ...write('work/none/a')],
      ['ENOENT', ...remove('work/none')],
      ['EISDIR', ...read('work/docs')],
      ['EISDIR', ...write('work')],
      ['ENOTDIR', ...read('work/notes.md/a')],
      ['EINVAL', ...read('work/pipe')],
      ['EINVAL', 'fs.write', { path: 'work/void', data: 'x', append: true }],
      ['EEXIST', 'fs.mkdir', { path: 'work/docs' }],
      ['ENOTEMPTY', 'fs.remove', { path: 'work/docs' }],
      ['EXDEV', ...move('work/notes.md', 'tmp/a')],
      ['EILSEQ', 'fs.read', { path: 'work/binary', encoding: 'utf8' }],
    ]) {
      const fault = await use(id, input).catch((fault) => fault)
      expect(fault, `${id} ${JSON.stringify(input)}`).toMatchObject({ code: 'failed', details: { code } })
      expect(fault.message).not.toContain(top)
    }
    expect(fs.readdirSync(join(top, 'outside'))).toEqual(['key'])
  })

  test('replaces a file whole, with its mode, and reads a large one only in pieces', async () => {
    const { work, use } = await project()
    const file = join(work, 'notes.md')
    fs.chmodSync(file, 0o700)
    const reader = fs.openSync(file, 'r')
    await use(...write('work/notes.md'))
    expect([fs.readFileSync(reader, 'utf8'), fs.statSync(file).mode & 0o777]).toEqual(['old', 0o700])
    fs.closeSync(reader)
    fs.truncateSync(file, 2 ** 25)
    await expect(use(...read('work/notes.md'))).rejects.toMatchObject({ code: 'too-large' })
    expect(await use('fs.read', { path: 'work/notes.md', length: 3, encoding: 'utf8' })).toBe('new')
  })

  test('says what it protects, for a shell', async () => {
    const { work, host } = await project()
    const { hidden, readOnly } = host.protectedPaths(work)
    expect(hidden.sort()).toEqual(HIDDEN.map((path) => join(work, path)))
    expect(readOnly.sort()).toEqual([join(work, 'plugins/other'), join(work, 'repo/.git')])
  })
})

test("a plugin sees the mounts that it may use, and its own before the host's", async () => {
  const [shared, own] = [tempFolder(), tempFolder()]
  const permissions = ['tmp', 'fs:read:data', 'fs:write:work', 'fs:read:constructor']
  const use = await guestWith(
    permissions,
    { mounts: { work: own } },
    { mounts: { work: shared, data: shared, x: own } },
  )
  expect(await use('fs.mounts')).toEqual([
    { name: 'data', writable: false },
    { name: 'tmp', writable: true },
    { name: 'work', writable: true },
  ])
  await use('fs.write', { path: 'work/a', data: '' })
  expect([fs.readdirSync(shared), fs.readdirSync(own)]).toEqual([[], ['a']])
  await expect(use('fs.list', { path: 'constructor' })).rejects.toMatchObject({ code: 'not-found' })
})

test('data is private and stays until a purge, and tmp is emptied at stop', async () => {
  const dataDir = tempFolder()
  const use = await guestWith(['data', 'tmp'], {}, { dataDir })
  const counts = async (by) => [
    (await by('fs.list', { path: 'data' })).length,
    (await by('fs.list', { path: 'tmp' })).length,
  ]
  for (const path of ['data/a', 'tmp/a']) await use('fs.write', { path, data: 'x' })
  expect(await counts(await guestIn(use.host, 'other', ['data', 'tmp']))).toEqual([0, 0])
  await use.plugin.swap(probeFolder('shop', { version: '2.0.0', permissions: ['data', 'tmp'] }))
  expect(await counts(use)).toEqual([1, 0])
  await use.host.close()
  expect(fs.readdirSync(join(dataDir, 'tmp'))).toEqual([])
  const again = await guestWith(['data', 'tmp'], {}, { dataDir })
  expect(await counts(again)).toEqual([1, 0])
  await again.plugin.unload({ purge: true })
  expect(await counts(await guestIn(again.host, 'shop', ['data', 'tmp']))).toEqual([0, 0])
})

test('keys and files of every kind draw on one quota, which a restart does not reset', async () => {
  const options = { limits: { storage: '100KiB' }, mounts: { work: tempFolder() } }
  const use = await guestWith(['kv', 'data', 'tmp', ...BOTH], options)
  const data = new Uint8Array(60_000)
  const full = { code: 'too-large', details: { limit: 'storage' } }
  await use('fs.write', { path: 'data/a', data })
  await use.plugin.stop()
  await use.plugin.start()
  for (const [id, input] of [
    ['kv.set', { key: 'k', value: data }],
    ['fs.write', { path: 'tmp/b', data }],
    ['fs.write', { path: 'work/b', data }],
    ['fs.write', { path: 'data/a', data, append: true }],
    ['fs.write', { path: 'data/a', data: 'x', offset: 2 ** 40 }],
    ['fs.truncate', { path: 'data/a', size: 2 ** 40 }],
  ]) {
    await expect(use(id, input)).rejects.toMatchObject(full)
  }
  await use('fs.write', { path: 'data/a', data })
  await use('fs.remove', { path: 'data/a' })
  await use('kv.set', { key: 'k', value: data })
  for (let n = 0; n < 10; n++) await use('fs.mkdir', { path: `tmp/${n}` })
  await expect(use('fs.write', { path: 'tmp/empty', data: '' })).rejects.toMatchObject(full)
})

test('renames cannot nest folders deeper than a path can name', async () => {
  const use = await guestWith(['data'])
  const name = 'n'.repeat(200)
  for (const top of ['a', 'b']) {
    for (const depth of [0, 1, 2, 3]) await use('fs.mkdir', { path: `data/${top}${`/${name}`.repeat(depth)}` })
  }
  await expect(use('fs.rename', { from: 'data/a', to: `data/b${`/${name}`.repeat(3)}/a` })).rejects.toMatchObject({
    details: { code: 'ENAMETOOLONG' },
  })
})

test.runIf(process.platform === 'linux')(
  'a folder that became a link after its check gives and takes no content',
  () => {
    const [mount, outside] = [fs.realpathSync(tempFolder()), tempFolder()]
    fs.writeFileSync(join(outside, 'key'), 'old')
    fs.symlinkSync(outside, join(mount, 'docs'))
    const place = { path: 'work/docs/key', refuse: (reason) => new Error(reason) }
    expect(() => readRange(place, join(mount, 'docs/key'), 0, 9)).toThrow('moved')
    for (const name of ['key', 'new']) {
      expect(() => replaceFile(place, join(mount, 'docs', name), Uint8Array.of(1), false)).toThrow('moved')
    }
    expect(contentsOf(outside)).toEqual([['key', 'old']])
  },
)
