import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { heard, probeFolder, tempFolder, testHost } from '../support/host.ts'
import { guestIn, guestWith, serverWith } from './plugin.ts'

const service = (capability, input?) => ['call', { capability, input }]
const file = { path: 'work/a' }

/**
 * Each permission: its manifest field and line, its grant, what the probe tries, and what else that takes.
 * `HOST` is the test's own server.
 */
const PERMISSIONS = [
  ['permissions', 'net:HOST', 'net:HOST', service('http.fetch', { url: 'http://HOST' })],
  [
    'permissions',
    'secret:KEY',
    'secret:KEY@HOST',
    service('http.fetch', { url: 'http://HOST?{{secret:KEY}}' }),
    ['net:HOST'],
  ],
  ...[
    ['fs:read:work', service('fs.read', file), ['fs:write:work']],
    ['fs:read:work', service('fs.stat', file), ['fs:write:work']],
    ['fs:read:work', service('fs.list', { path: 'work' }), ['fs:write:work']],
    ['fs:write:work', service('fs.write', { ...file, data: 'x' }), ['fs:read:work']],
    ['fs:write:work', service('fs.truncate', { ...file, size: 0 }), ['fs:read:work']],
    ['fs:write:work', service('fs.mkdir', { path: 'work/b' }), ['fs:read:work']],
    ['fs:write:work', service('fs.rename', { from: 'work/a', to: 'work/b' }), ['fs:read:work']],
    ['fs:write:work', service('fs.remove', file), ['fs:read:work']],
    ['env:COLOUR', service('env.get', { name: 'COLOUR' })],
    ['context:read:board', service('context.get', { section: 'board' })],
    ['context:read:board', service('context.history', { section: 'board' })],
    ['context:write:board', service('context.set', { section: 'board', value: 1 })],
    ['admin:read', service('admin.stats')],
    ['admin:restart', service('admin.restart', { plugin: 'other' })],
  ].map(([words, ...rest]) => ['permissions', words, words, ...rest]),
  ['uses', 'other.echo', 'use:other.echo', service('other.echo')],
  ['emits', 'task.done', 'emit:task.done', ['emit', { topic: 'task.done' }]],
]

const STATES = [
  ['not declared', false, false],
  ['declared only', true, false],
  ['granted only', false, true],
  ['both', true, true],
]

describe.each(PERMISSIONS.map((row) => [`${row[2]}, for ${row[3][1].capability ?? 'emit'}`, row]))('%s', (_, row) => {
  test.each(STATES)('%s', async (_, declared, granted) => {
    const server = await serverWith((_, response) => response.end())
    const filled = JSON.parse(JSON.stringify(row).replaceAll('HOST', `127.0.0.1:${server.port}`))
    const [field, line, words, [action, input], others = []] = filled
    const work = tempFolder()
    writeFileSync(join(work, 'a'), 'a')
    const host = await testHost({ mounts: { work } })
    await host.load(probeFolder('other'), { lazy: true })
    const denials = heard(host, 'plugin.denied')

    const manifest = { permissions: [...others], uses: [], emits: [] }
    if (declared) manifest[field].push(line)
    await host.load(probeFolder('shop', manifest), {
      grant: [...others, ...(granted ? [words] : [])],
      secrets: { KEY: 'k' },
    })
    const outcome = await host.call(`shop.${action}`, input)

    if (declared && granted) return expect(outcome).toMatchObject({ ok: true })
    const advice = declared ? `--grant ${words}` : `"${line}" under ${field}:`
    expect(outcome.fault).toMatchObject({ code: 'denied', message: expect.stringContaining(advice) })
    expect(server.seen).toEqual([])
    await expect.poll(() => denials.map(({ payload }) => payload.need)).toEqual([words])
  })
})

/** These show in what reaches the plugin, and not in an answer to it. */
describe.each([
  ['listens', 'task.done', 'listen:task.done', async (host) => (await host.dispatch('task.done')).length === 1],
  ['hooks', 'other.echo', 'hook:other.echo', async (host) => (await host.call('other.echo', 'plain')) === 'hooked'],
  ['capabilities', 'bare.echo', 'provide:bare.echo', async (host) => (await host.tryCall('bare.echo')).ok],
])('%s', (field, line, words, works) => {
  test.each(STATES)('%s', async (_, declared, granted) => {
    const host = await testHost()
    await host.load(probeFolder('other'))
    const config = { hooks: { before: { run: 'echo', input: 'hooked' } } }
    await host.load(probeFolder('shop', declared ? { [field]: [line] } : {}), { grant: granted ? [words] : [], config })
    expect(await works(host)).toBe(declared && granted)
  })
})

test.each([
  ['kv', 'kv.list', null],
  ['data', 'fs.list', { path: 'data' }],
  ['tmp', 'fs.list', { path: 'tmp' }],
])('%s needs declaring, and no grant', async (permission, capability, input) => {
  const declared = await guestWith([permission], { grant: [] })
  await declared(capability, input)
  const granted = await guestIn(declared.host, 'other', [], { grant: [permission] })
  await expect(granted(capability, input)).rejects.toMatchObject({ code: 'denied' })
})

test("a variable is the plugin's own value, else the process's, and only if it is granted", async () => {
  const names = ['env:PATH', 'env:HOME', 'env:constructor', 'env:PWD']
  const use = await guestWith(names, { grant: names.slice(0, 3), env: { HOME: '/nowhere', OTHER: 'x' } })
  expect(await use('env.list')).toEqual({ PATH: process.env.PATH, HOME: '/nowhere' })
  expect([await use('env.get', { name: 'HOME' }), await use('env.get', { name: 'constructor' })]).toEqual([
    '/nowhere',
    null,
  ])
})
