import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { PLACEMENTS, tempFolder, testHost } from '../support/host.ts'
import { goGuest, WAYS, wasiFolder } from './guests.ts'

const BOTH = ['fs:read:work', 'fs:write:work']

/** A mount with a file in it, and links to a secret beside it. */
function mounted(permissions = BOTH, grant = permissions, manifest = {}) {
  const outside = tempFolder()
  const work = join(outside, 'work')
  mkdirSync(join(work, 'sub'), { recursive: true })
  writeFileSync(join(work, 'note'), 'hello')
  writeFileSync(join(outside, 'secret'), 'secret')
  symlinkSync(outside, join(work, 'to-folder'))
  symlinkSync('../secret', join(work, 'to-file'))
  return { outside, work, options: { manifest: { permissions, ...manifest }, grant, mounts: { work } } }
}

const states = (permission) => [
  ['neither declared nor granted', [], [], false],
  ['declared only', [permission], [], false],
  ['granted only', [], [permission], false],
  ['declared and granted', [permission], [permission], true],
]

describe.each(WAYS)('files through WASI %s in the %s placement', { timeout: 60_000 }, (...way) => {
  test('behave as a program expects', async () => {
    const { run } = await goGuest(way, { manifest: { permissions: ['data', 'tmp'] } })
    const long = 'é'.repeat(40_000)
    const script = [
      ['mkdir /data/box', null],
      ['mkdir /data/box', 'File exists'],
      ['write /data/box/a a-longer-text', null],
      ['write /data/box/a hello', null],
      ['append /data/box/a world', null],
      ['append /data/box/none x', 'No such file or directory'],
      ['create /data/box/a x', 'File exists'],
      ['create /data/box/b x', null],
      ['seek /data/box/a', 'XlloworlY'],
      ['truncate /data/box/a 4', null],
      ['size /data/box/a', 4],
      ['rename /data/box/a /data/c', null],
      ['rename /data/c /tmp/c', 'Cross-device link'],
      ['read /data/box/../c', 'hXll'],
      ['write /data/box x', 'Is a directory'],
      ['read /data/c/d', 'Not a directory'],
      ['list /data', ['box/', 'c']],
      ['symlink c /data/link', 'Not supported'],
      ['remove /data/box', 'Directory not empty'],
      ['remove-all /data/box', null],
      ['remove /data/c', null],
      ['list /data', []],
      [`write /tmp/long ${long}`, null],
      ['read /tmp/long', long],
    ]
    const results = await run(...script.map(([command]) => command))
    expect(script.map(([command], index) => [command, results[index]])).toEqual(script)
  })

  test('lists a folder that takes several reads', async () => {
    const { work, options } = mounted()
    const names = Array.from({ length: 300 }, (_, index) => `${'n'.repeat(60)}${1000 + index}`)
    for (const name of names) writeFileSync(join(work, 'sub', name), '')
    expect(await (await goGuest(way, options)).run('list /work/sub')).toEqual([names])
  })

  test.each(states('fs:read:work'))('reading that is %s', async (_, permissions, grant, works) => {
    const { work, options } = mounted(permissions, grant)
    const [text] = await (await goGuest(way, options)).run('read /work/note', 'write /work/note changed')
    expect(text === 'hello').toBe(works)
    expect(readFileSync(join(work, 'note'), 'utf8')).toBe('hello')
  })

  test.each(states('fs:write:work'))('writing that is %s', async (_, permissions, grant, works) => {
    const { work, options } = mounted(permissions, grant)
    const [, text] = await (await goGuest(way, options)).run('write /work/new made', 'read /work/note')
    expect(existsSync(join(work, 'new')) && readFileSync(join(work, 'new'), 'utf8')).toBe(works && 'made')
    expect(text).not.toBe('hello')
  })

  test('nothing is changed outside a mount', async () => {
    const { outside, options } = mounted()
    const { run } = await goGuest(way, options)
    const results = await run(
      'read /work/to-file',
      'list /work/to-folder',
      'write /work/to-file changed',
      'write /work/to-folder/new made',
      'rename /work/note /work/to-folder/new',
      'remove /work/to-folder/secret',
    )
    expect(results).toEqual(results.map(() => 'Permission denied'))
    expect(readFileSync(join(outside, 'secret'), 'utf8')).toBe('secret')
    expect(existsSync(join(outside, 'new'))).toBe(false)
  })

  test('a per-call guest finds its files as they were, in the same instance', async () => {
    const { host, run } = await goGuest(way, mounted(BOTH, BOTH, { instances: 'per-call' }).options)
    const random = new Set()
    for (let round = 0; round < 4; round++) {
      const [stale, , first, , second, chance] = await run(
        'next',
        'keep /work/note',
        'next',
        'stdout x',
        'next',
        'random',
      )
      expect([stale, first, second]).toEqual(['invalid argument', 'h', 'e'])
      random.add(chance)
    }
    expect(random.size).toBe(4)
    expect(host.logs.map(({ message }) => message)).toEqual(['initialised', 'x', 'x', 'x', 'x'])
  })

  test('a flood of open files meets a limit', async () => {
    const { run } = await goGuest(way, mounted().options)
    expect(await run('hoard /work/note')).toEqual([expect.stringMatching(/too many open|out of memory/i)])
  })
})

// Standard libraries tidy a path before the host sees it. This guest passes it on as it is.
test.each(PLACEMENTS)('no path leaves a mount in the %s placement', async (placement) => {
  const { outside, options } = mounted()
  const host = await testHost()
  await host.load(wasiFolder('rust', { permissions: BOTH }), { placement, grant: BOTH, mounts: options.mounts })
  const paths = [
    ['./sub//../note', 'hello'],
    ['../secret', 'not-permitted'],
    ['sub/../../secret', 'not-permitted'],
    ['../work/note', 'not-permitted'],
    [join(outside, 'secret'), 'not-permitted'],
    ['..\\secret', 'invalid'],
    ['note\0', 'invalid'],
    ['', 'no-entry'],
    ['a/'.repeat(5000), 'name-too-long'],
    ['to-file', 'access'],
    ['to-folder/secret', 'access'],
  ]
  for (const [path, told] of paths) expect([path, await host.call('wasi.open', path)]).toEqual([path, told])
})
