import { isDeepStrictEqual } from 'node:util'
import { stringify as toYaml } from 'yaml'
import { Grants } from '../../../kernel/grants.ts'
import { readManifest } from '../../../kernel/manifest-reader.ts'
import { decode, encode } from '../../../wire/codec.ts'
import { parse, stringify, toJson } from '../../../wire/json.ts'
import { loadCheck, type Schema } from '../../../wire/schema.ts'
import { generateCheck } from '../../../wire/schema-compiler.ts'
import type { Random } from '../../random.ts'
import { anyValue, integer, KEYS, letters, text } from '../../values.ts'
import { insist, unlessRefused } from '../breach.ts'
import type { Case } from '../lab.ts'
import { promptly } from '../vitals.ts'
import { mutate, mutateText, mutateTree } from './mutate.ts'

const JSON_PIECES = [
  '[',
  '{"a":',
  '"',
  '\\',
  '\\ud800',
  '1e999',
  '9',
  '-',
  ',',
  '"__proto__":{"a":1},',
  '{"$bytes":"',
  '{"$date":0}',
  '\0',
]
const YAML_PIECES = [
  ...JSON_PIECES,
  '&a ',
  '*a ',
  '<<: ',
  '!!binary ',
  '!!set ',
  '? ',
  '- ',
  '\n',
  '\r\n',
  '\t',
  ' ',
  '---\n',
  '|\n',
  '\ufeff',
  '#',
]
const PATTERNS = ['^(a+)+$', '(a|ab)*c', '^[a-z]{1,999}$', '(?=a)', '(a)\\1', '\\p{L}+', '((a{99}){99}){99}', '[', '']
const TYPES = ['object', 'array', 'string', 'integer', 'number', 'boolean', 'null']

/** These need no grant. */
const OWN_STORAGE = ['kv', 'data', 'tmp']

const MANIFEST = {
  name: 'sample',
  version: '1.2.3',
  mortise: '>=0.1.0',
  entrypoint: 'plugin.wasm',
  capabilities: ['sample.count', { id: 'other.add', input: { type: 'object', required: ['a'] }, effects: 'read' }],
  depends: [{ name: 'other', version: '^1.0.0' }],
  uses: ['other.*'],
  listens: ['task.done'],
  emits: ['sample.added'],
  hooks: ['notes.*'],
  permissions: ['kv', 'net:*.sample.invalid:8080', 'fs:read:work', 'env:NAME', 'secret:KEY', 'context:write:part'],
  limits: { fuel: 1e9, memory: '32MiB', timeout: '5s' },
  config: { type: 'object', properties: { keep: { type: 'integer', default: 10 } } },
  instances: 'pool',
}

/** The manifest is only read. Nothing that it names is opened. */
export const manifestCase: Case = (random, lab) => {
  const other = (): unknown =>
    random.chance(0.5)
      ? toJson(anyValue(random))
      : mutateText(random.pick(MANIFEST.permissions), random, [':', '*', '@', '.'])
  const source = random.oneOf(
    () => JSON.stringify(mutateTree(MANIFEST, random, other)),
    () => mutateText(JSON.stringify(MANIFEST), random, JSON_PIECES),
    () => mutateText(lab.once(manifestInYaml), random, YAML_PIECES),
  )
  return promptly(async () => {
    const { manifest } = (await unlessRefused(() => readManifest(source, 'manifest.yaml'))) ?? {}
    if (!manifest) return
    lab.note('mutated manifests that were still valid')
    const grants = new Grants(manifest.name, manifest)
    const asked = [...manifest.permissions, ...manifest.uses.map((id) => `use:${id}`)]
    const taken = asked.filter((need) => !OWN_STORAGE.includes(need) && grants.allows(need))
    insist(taken.length === 0, `A manifest allows ${taken}, which was not granted.`)
  })
}

const manifestInYaml = (): string => toYaml(MANIFEST)

function schemaOf(random: Random, depth: number): Schema {
  if (depth === 0)
    return random.pick([true, false, {}, { type: random.pick(TYPES) }, { $ref: '#' }, { $ref: '#/$defs/a' }])
  const one = (): Schema => schemaOf(random, random.below(depth))
  const name = (): string => (random.chance(0.5) ? random.pick(KEYS) : text(random))
  const map = (key: () => string): object => Object.fromEntries(random.list(1 + random.below(3), () => [key(), one()]))
  const any = (keywords: string): string => random.pick(keywords.split(' '))
  const keyword = (): [string, unknown] =>
    random.oneOf<[string, unknown]>(
      () => ['type', random.pick(TYPES)],
      () => [
        any(
          'items contains not if then else additionalProperties propertyNames unevaluatedProperties unevaluatedItems',
        ),
        one(),
      ],
      () => [any('allOf anyOf oneOf prefixItems'), random.list(1 + random.below(3), one)],
      () => [any('properties dependentSchemas'), map(name)],
      () => ['patternProperties', map(() => random.pick(PATTERNS))],
      () => ['pattern', random.pick(PATTERNS)],
      () => [
        any('minimum maximum multipleOf minLength maxLength minItems maxItems minContains maxProperties'),
        integer(random),
      ],
      () => [any('required enum'), [name()]],
      () => [any('const default'), toJson(anyValue(random))],
      () => [any('uniqueItems $async nullable'), true],
      () => [any('format title $comment $anchor $dynamicAnchor'), random.pick(['binary', 'date-time', name()])],
    )
  return Object.fromEntries(random.list(1 + random.below(4), keyword))
}

export const schemaCase: Case = (random, lab) => {
  const whole = { ...(schemaOf(random, 3) as object), $defs: { a: schemaOf(random, 2) } }
  const schema = random.chance(0.3) ? mutateTree(whole, random, () => toJson(anyValue(random))) : whole
  return promptly(async () => {
    const check = await unlessRefused(() =>
      loadCheck(generateCheck(schema as Schema, { defaults: random.chance(0.3) })),
    )
    if (!check) return
    lab.note('schemas that compiled')
    for (const value of [
      `${'a'.repeat(40)}!`,
      letters(random, random.size(2000)),
      ...random.list(6, () => anyValue(random)),
    ]) {
      const problems = await unlessRefused(() => check(value))
      insist(problems === undefined || problems.length > 0, 'A check gave neither a pass nor a problem.')
    }
  })
}

/** Whatever is taken in has to cross again unchanged, as MessagePack and as JSON. */
export const valueCase: Case = (random, lab) => {
  const original = anyValue(random, 4)
  const read = random.oneOf<() => unknown>(
    () => decode.bind(null, mutate(encode(original, 'input') as Uint8Array, random), 'output'),
    () => decode.bind(null, mutateText(stringify(original), random, JSON_PIECES), 'output'),
    () => parse.bind(null, mutateText(stringify(original), random, JSON_PIECES), 'input'),
  )
  return promptly(async () => {
    const taken = await unlessRefused(() => ({ value: read() }))
    const encoded = taken && (await unlessRefused(() => encode(taken.value, 'input', random.chance(0.5))))
    if (!taken || encoded === undefined) return
    lab.note('mutated values that were still valid')
    for (const again of [decode(encoded, 'input'), parse(stringify(taken.value), 'input')]) {
      insist(
        isDeepStrictEqual(again, taken.value),
        `${stringify(taken.value).slice(0, 200)} came back as ${stringify(again).slice(0, 200)}.`,
      )
    }
  })
}
