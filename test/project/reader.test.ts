import { homedir } from 'node:os'
import { expect, test } from 'vitest'
import { readProject } from '../../host/project/reader.ts'
import { yamlExample } from './example.ts'

const EXAMPLE = yamlExample('project.md')
const read = (text) => readProject(text, '/app/mortise.yaml')

test.each([
  ['as it is printed', EXAMPLE],
  ['with CR alone', EXAMPLE.replaceAll('\n', '\r')],
  ['with a byte order mark and CRLF', `\ufeff${EXAMPLE.replaceAll('\n', '\r\n')}`],
])("the manual's example is read %s", (_, text) => {
  expect(read(text)).toEqual({
    file: '/app/mortise.yaml',
    plugins: [
      {
        name: 'weather',
        path: '/app/plugins/weather',
        grant: ['net:api.example.com', 'secret:WEATHER_KEY@api.example.com'],
        limits: { timeout: 8000 },
        config: { units: 'metric' },
        origin: '/app/mortise.yaml:2',
      },
      { path: '/app/plugins/*', origin: '/app/mortise.yaml:7' },
    ],
    mounts: { workspace: '/app' },
    limits: { memory: 32 * 2 ** 20 },
  })
})

test.each(['', '# nothing yet\n', 'plugins:\n', 'version: 1'])('%j is a project with no plugins', (text) => {
  expect(read(text).plugins).toEqual([])
})

test.each([
  ['../shared', '/shared'],
  ['/srv/files', '/srv/files'],
  ['~/notes', `${homedir()}/notes`],
])('the path %s is %s', (written, path) => expect(read(`mounts: { a: ${written} }`).mounts.a).toBe(path))

test.each([
  ['plugin: []', '1: plugin: There is no such field. Did you mean plugins?'],
  ['plugins:\n- path: a\n  grants: []', '3: plugins[0].grants: There is no such field. Did you mean grant?'],
  ['plugins:\n- name: a', '2: plugins[0].path: This field is required.'],
  ['plugins:\n- path: a\n  grant: all', '3: plugins[0].grant: all is not accepted here'],
  ['plugins:\n- path: a\n  grant: [kv, all]', '3: plugins[0].grant: all is not accepted here'],
  ['plugins:\n- path: a\n  grant:\n  - net: example.com', '4: plugins[0].grant[0]: Expected text such as'],
  ['plugins:\n- path: a\n  grant: ["secret:KEY"]', '3: plugins[0].grant[0]: secret:KEY does not say where'],
  ['plugins:\n- path: a\n  placement: workers', 'Did you mean worker?'],
  ['plugins:\n- path: a\n  env: { PIN: 007 }', '3: plugins[0].env.PIN: Expected text, in quotes'],
  ['plugins:\n- { name: kv, path: a }', '2: plugins[0].name: A plugin cannot be named "kv"'],
  ['plugins:\n- { name: a, path: a }\n- { name: a, path: b }', '3: plugins[1]: a is listed twice.'],
  ['plugins: { a: b }', '1: plugins: Expected a list'],
  ['limits: { memory: lots }', '1: limits.memory: "lots" is not a size'],
  ['mounts: { workspace: "" }', '1: mounts.workspace: A path cannot be empty.'],
  ['plugins:\n- name:\u00a0a\n  path: a', '2: There is a no-break space here'],
  ['```yaml\nplugins: []\n```', '1: This is a Markdown fence.'],
  ['// Ours\n{\n"plugins": []\n}', '1: This looks like a comment of JavaScript.'],
  ['version: 2', '1: version: This Mortise reads version 1'],
])('%j is refused with its line', (text, words) => expect(() => read(text)).toThrow(words))
