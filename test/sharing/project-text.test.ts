import { expect, test } from 'vitest'
import { readProject } from '../../host/project/reader.ts'
import { withEntry, withoutEntry } from '../../host/project/sharing/project-text.ts'

const ENTRY = { name: '2048', path: 'plugins/2048.wasm', source: 'npm:game@^1', grant: ['net:*.example.com'] }
const pluginsOf = (text) => readProject(text, '/mortise.yaml').plugins

const COMMENTED = `# Ours
plugins:
  # The first
  - name: a      # aligned
    path: "a"
    grant: ["env:A", 'env:B']

  - plugins/*    # the rest
limits: {memory: 32MiB}
# The end
`

test.each([
  ['comments and spacing', COMMENTED],
  ['CRLF and a BOM', `\ufeff${COMMENTED.replaceAll('\n', '\r\n')}`],
  ['dashes at the margin', 'plugins:\n- name: a # one\n  path: a\n'],
  ['four spaces', 'plugins:\n    - a # one\nmounts:\n    here: .\n'],
])('adding and removing an entry leaves a file with %s as it was', (_, text) => {
  const added = withEntry(text, undefined, ENTRY)
  expect(pluginsOf(added).at(-1)).toMatchObject({ ...ENTRY, path: '/plugins/2048.wasm' })
  expect(withoutEntry(added, pluginsOf(added).length - 1)).toBe(text)
})

test.each([
  '',
  '# Note\n',
  '---\n# Note\n',
  'plugins: # Note\n',
  'plugins: [] # Note\n',
  'plugins:\n  # Note\nlimits: {}',
  '{"plugins": ["a"]}',
])('an entry is added to %j', (text) => {
  const added = withEntry(text, undefined, ENTRY)
  expect(pluginsOf(added).at(-1).grant).toEqual(ENTRY.grant)
  expect(added.includes('# Note')).toBe(text.includes('# Note'))
})

test('an update keeps the comments on its grants, and its other fields', () => {
  const text =
    'plugins:\n  - name: a\n    path: a.wasm\n    source: ./x # mine\n    grant:\n      - env:A # why\n    config: {b: 1}\n'
  const updated = withEntry(text, 0, { name: 'a', path: 'a.wasm', source: './y', grant: ['env:A', 'env:B'] })
  expect(updated).toBe(text.replace('./x', './y').replace('# why\n', '# why\n      - env:B\n'))
})

test('grants that are shared through an anchor are not widened for the others', () => {
  const text = 'plugins:\n  - { name: a, path: a, grant: &both [env:A] }\n  - { name: b, path: b, grant: *both }\n'
  const wider = (name) => ({ name, path: name, source: './x', grant: ['env:A', 'env:B'] })
  expect(() => withEntry(text, 0, wider('a'))).toThrow(/anchor/)
  expect(() => withoutEntry(text, 0)).toThrow(/anchor/)
  expect(pluginsOf(withEntry(text, 1, wider('b'))).map(({ grant }) => grant.length)).toEqual([1, 2])
})
