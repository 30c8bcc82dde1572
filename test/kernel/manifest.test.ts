import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { checkName, isServiceId } from '../../host/kernel/manifest.ts'
import { readManifest } from '../../host/kernel/manifest-reader.ts'
import { Fault } from '../../host/wire/fault.ts'
import { yamlExample } from '../project/example.ts'

const HEAD = 'name: notes\nversion: 1.0.0\nentrypoint: plugin.wasm\n'
const EXAMPLE = yamlExample('manifest.md')
const read = (text) => readManifest(text, 'manifest.yaml').manifest

function refusal(text) {
  try {
    read(text)
  } catch (fault) {
    expect(fault).toMatchObject({ name: 'Fault', code: 'invalid-plugin' })
    return fault.message
  }
}

test('three fields are enough, and an empty one counts as left out', () => {
  expect(read(`${HEAD}uses:\nlimits:\ndescription:\n`)).toStrictEqual({
    ...{ name: 'notes', version: '1.0.0', entrypoint: 'plugin.wasm', limits: {}, instances: 'single' },
    ...{ capabilities: [], depends: [], uses: [], listens: [], emits: [], hooks: [], permissions: [] },
  })
})

test("the manual's example is read in full", () => {
  const { manifest, locate } = readManifest(EXAMPLE, 'manifest.yaml')
  expect(manifest).toMatchObject({
    capabilities: [
      { id: 'audit_sink.record', input: { required: ['event'] }, effects: 'write' },
      { id: 'audit_sink.count', effects: 'write' },
    ],
    depends: [{ name: 'config_loader', version: '>=0.5.0' }],
    limits: { fuel: 1e9, memory: 32 * 2 ** 20, timeout: 5000 },
  })
  expect(locate(['capabilities', 0, 'input'])).toBe('manifest.yaml:8')
  expect(locate(['capabilities', 1, 'input'])).toBe('manifest.yaml:11')
})

test('a manifest survives JSON', () => {
  const manifest = read(`${HEAD}limits: { timeout: none, fuel: }\ncapabilities: [{ id: a.b, input: }]`)
  expect(JSON.parse(JSON.stringify(manifest))).toEqual(manifest)
})

test.each([
  ['with a BOM', `\uFEFF${EXAMPLE}`],
  ['with CRLF', EXAMPLE.replaceAll('\n', '\r\n')],
  ['with blank lines', EXAMPLE.replaceAll('\n', '\n\n')],
  ['between markers', `---\n${EXAMPLE}...\n`],
  ['with other letter case', EXAMPLE.replace('32MiB', '32 mib').replace('api.example', 'API.Example')],
  ['as JSON', JSON.stringify(parse(EXAMPLE))],
  ['as JSON with tabs', JSON.stringify(parse(EXAMPLE), null, '\t')],
])('the same manifest %s', (_, text) => {
  expect(read(text)).toEqual(read(EXAMPLE))
})

test('schemas can be shared through anchors, and any key is only a key', () => {
  const { capabilities } = read(`${HEAD}capabilities: [{ id: a.b, input: &s { __proto__: { x: 1 } }, output: *s }]`)
  expect(JSON.stringify(capabilities[0].output)).toBe('{"__proto__":{"x":1}}')
})

describe('a mistake is placed and explained', () => {
  test.each([
    ['permisions: [kv]', '4: permisions: There is no such field. Did you mean permissions?'],
    ['capabilities:\n  - id: a.b\n    efects: read', '6: capabilities[0].efects: There is no such field. Did you'],
    ['capabilities:\n  - description: x', '5: capabilities[0].id: This field is required.'],
    ['capabilities:\n  - a.b\n  - a.b', '6: capabilities[1]: a.b is listed twice.'],
    ['capabilities: [kv.get]', '4: capabilities[0].id: Only the host provides kv.get.'],
    ['capabilities: [other/a.b]', '4: capabilities[0].id: "other/a.b" is not an id.'],
    ['capabilities: [{ id: a.b, input: string }]', '4: capabilities[0].input: Expected a JSON Schema'],
    ['uses: a.b', '4: uses: Expected a list, such as [a, b], and found "a.b".'],
    ['uses: [http.fetch]', "4: uses[0]: http.fetch is one of the host's services."],
    ['uses: [*]', '4: A * on its own is read as an alias. Write "*".'],
    ['listens: [a.*.b]', '4: listens[0]: "a.*.b" is neither an id'],
    ['emits: [plugin.started]', '4: emits[0]: Only the host emits plugin.started.'],
    ['permissions: [nett:a.com]', '4: permissions[0]: "nett:a.com" is not a permission. Did you mean net:HOST?'],
    ['permissions:\n  - net: a.com', '5: permissions[0]: Expected text such as "net:api.example.com", with no space'],
    ['permissions: [use:a.b]', '4: permissions[0]: use:a.b is a grant. Declare a.b under uses:.'],
    ['permissions: [secret:K@a.com]', '4: permissions[0]: Write secret:K.'],
    ['limits:\n  memory: lots', '5: limits.memory: "lots" is not a size'],
    ['instances: percall', '4: instances: Expected one of single, pool, per-call, and found "percall". Did you'],
    ['instances: { toString: 1 }', '4: instances: Expected one of single, pool, per-call, and found a mapping.'],
    ['depends: [{ name: a, version: 1.10 }]', '4: depends[0].version: Expected a range of versions in quotes'],
    ['depends: [{ name: a, version: newest }]', '4: depends[0].version: "newest" is not a range'],
    ['mortise: ">=99"', '4: mortise: This plugin needs Mortise >=99'],
    ['name: again', '4: name is given twice.'],
    ['---\nname: b', '4: A second document starts here.'],
    ['config: { maximum: .inf }', '4: .inf is not a finite number.'],
    ['config: !!binary aGk=', '4: Unresolved tag'],
    ['"\\e[2J": 1', '4: \\u001b[2J: There is no such field.'],
  ])('%j', (line, message) => {
    expect(refusal(HEAD + line)).toContain(`manifest.yaml:${message}`)
  })

  test.each([
    ['1.0.0', '1.0', '2: version: A version has three numbers, such as 1.0.0.'],
    ['1.0.0', 'v2.1.0', '2: version: A version has three numbers, such as 2.1.0.'],
    ['1.0.0', '[{ toString: 1 }]', '2: version: A version has three numbers'],
    ['notes', 'KV', '1: name: A plugin cannot be named "KV": Mortise reserves that name.'],
    ...['../a.wasm', 'a/../../b.wasm', '/a.wasm', 'C:a.wasm', '..\\a.wasm', '""'].map((path) => [
      'plugin.wasm',
      path,
      "3: entrypoint: It must be a path inside the plugin's folder",
    ]),
  ])('%s written as %s', (right, wrong, message) => {
    expect(refusal(HEAD.replace(right, wrong))).toContain(`manifest.yaml:${message}`)
  })

  test('all at once, in the order of the file', () => {
    expect(refusal(`instances: 1\nuses: 1\n${HEAD}`)).toMatch(/^manifest.yaml:1: instances.*\nmanifest.yaml:2: uses.*$/)
  })
})

const doubling = Array.from({ length: 25 }, (_, n) => `  k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join('\n')

test.each([
  ['size', `description: ${'a'.repeat(300_000)}`, 'larger than 256 KiB'],
  ['nesting', `config: ${'['.repeat(10_000)}${']'.repeat(10_000)}`, 'more than 64 levels'],
  ['nesting in blocks', `config:\n  ${'- '.repeat(20_000)}a\nuses: []`, 'more than 64 levels'],
  ['an alias inside its own anchor', 'config: &a { not: *a }', 'more than 64 levels'],
  ['aliases that double', `config:\n  k0: &k0 some text\n${doubling}`, 'Aliases repeat this'],
  ['declarations', `uses: [${'a.b,'.repeat(257)}]`, 'List at most 256'],
])('past the limit on %s', (_, text, message) => {
  expect(refusal(HEAD + text)).toContain(message)
})

test('a damaged manifest is read or refused with its line, and nothing else happens', () => {
  const piece = fc.constantFrom(...'[]{}:,*&!|>"\'#-?\n\t %', ': ', '- ', '&a ', '*a', 'null', '1', '')
  const edits = fc.array(fc.tuple(fc.nat(EXAMPLE.length), fc.nat(12), piece), { maxLength: 3 })
  const property = fc.property(edits, (all) => {
    const text = all.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), EXAMPLE)
    expect(refusal(text) ?? 'manifest.yaml:1: ').toMatch(/^manifest.yaml:\d+: /)
  })
  fc.assert(property, { seed: 1, numRuns: 400 })
})

test.each(['', '..', 'a/b', 'a.b', '-a', '__proto__', 'Host', 'AGENT', 'nul', 'a'.repeat(65), 'a\n'])(
  'no plugin is named %j',
  (name) => expect(() => checkName(name)).toThrow(Fault),
)

test("the agent's contracts are not services", () => {
  const ids = ['agent.step', 'model.chat', 'policy.check', 'memory.recall', 'session.read', 'kv.get', 'HTTP.fetch']
  expect(ids.filter(isServiceId)).toEqual(['kv.get', 'HTTP.fetch'])
})
