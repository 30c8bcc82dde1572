import { symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { createHost, discover } from 'mortise'
import { expect, test } from 'vitest'
import { expand } from '../../host/project/discover.ts'
import { readProject } from '../../host/project/reader.ts'
import { probe } from '../cli/mortise.ts'
import { folderWith } from './folder.ts'

const FILES = {
  'plugins/b/manifest.json': '',
  'plugins/a/manifest.yaml': '',
  'plugins/a/examples/manifest.yaml': '',
  'plugins/.hidden/manifest.yaml': '',
  'plugins/docs/index.md': '',
  'plugins/README.md': '',
}

test('a folder of plugins is the folders in it with a manifest, linked ones too', () => {
  const folder = join(folderWith(FILES), 'plugins')
  symlinkSync('a/examples', join(folder, 'c'))
  symlinkSync('nowhere', join(folder, 'd'))
  expect(discover(folder)).toEqual(['a', 'b', 'c'].map((name) => ({ path: join(folder, name) })))
  expect(() => discover(join(folder, 'README.md'))).toThrow('is not a folder that can be read')
})

test('a host loads what is discovered, and a broken plugin fails alone', async () => {
  const host = await createHost()
  const folder = folderWith({ ...probe('good', 'good'), 'bad/manifest.yaml': '' })
  const { plugins, failures } = await host.loadAll(discover(folder))
  expect([plugins, failures]).toMatchObject([[{ name: 'good' }], [{ path: join(folder, 'bad') }]])
  expect(await host.call('good.echo', 1)).toBe(1)
  await host.close()
})

async function pluginsOf(entries) {
  const folder = folderWith(FILES)
  const project = readProject(`plugins: ${entries}`, join(folder, 'mortise.yaml'))
  return expand(project.plugins).map(({ path, name, placement }) =>
    [relative(folder, path), name, placement].filter(Boolean).join(' '),
  )
}

test.each([
  ['[plugins]', ['plugins/a', 'plugins/b']],
  ['[plugins/*, plugins]', ['plugins/a', 'plugins/b']],
  ['[plugins/a]', ['plugins/a']],
  ['[plugins/docs/*]', []],
  ['[plugins/docs, missing]', ['plugins/docs', 'missing']],
  ['[{ path: plugins, placement: sync }, { path: plugins/b, name: x }]', ['plugins/b x', 'plugins/a sync']],
])('plugins: %s stands for %j', async (entries, found) => expect(await pluginsOf(entries)).toEqual(found))

test.each(['name: a', 'grant: [admin:read]', 'config: { a: 1 }', 'mounts: { a: . }', 'env: { A: b }'])(
  'a folder of plugins cannot have %s',
  (field) => expect(pluginsOf(`[{ path: plugins, ${field} }]`)).rejects.toThrow(/mortise.yaml:1: .* is for one plugin/),
)
