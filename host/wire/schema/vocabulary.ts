import type { Ajv2020, CodeKeywordDefinition, KeywordCxt } from 'ajv/dist/2020.js'
import { _, type Code, Name, str } from 'ajv/dist/compile/codegen/index.js'
import ajvNames from 'ajv/dist/compile/names.js'
import { Type } from 'ajv/dist/compile/util.js'
import { counted, MAX_PROBLEMS } from '../problem.ts'
import { literal, run, value } from './rules.ts'
import type { Own } from './translation.ts'

// Ajv is CommonJS. Node gives the whole of its exports as the default, and a bundler may give the default itself.
const { errors, vErrors, instancePath } = ajvNames.default ?? ajvNames

type Emit = (cxt: KeywordCxt) => void

const pathOf = ({ it }: KeywordCxt, below = ''): Code => _`${instancePath} + ${it.errorPath} + ${below}`

function fail(cxt: KeywordCxt, expected: string, received: Code = _`undefined`, below = ''): void {
  cxt.gen.assign(vErrors, _`${run}.fail(${vErrors}, ${pathOf(cxt, below)}, ${expected}, ${cxt.data}, ${received})`)
  cxt.gen.code(_`${errors}++`)
}

/** Runs `emit`, and then `onFailure` with code for the failures that it added, which are taken off the list. */
function catching({ gen }: KeywordCxt, emit: () => void, onFailure: (failures: Code) => void): void {
  const kept = gen.const('kept', errors)
  emit()
  gen.if(_`${errors} > ${kept}`, () => {
    gen.assign(errors, kept)
    onFailure(_`${run}.take(${vErrors}, ${kept})`)
  })
}

/** Applies a subschema only to learn whether it holds. */
function trial(cxt: KeywordCxt, where: Parameters<KeywordCxt['subschema']>[0]): [holds: Name, KeywordCxt['it']] {
  const holds = cxt.gen.name('holds')
  const applied = cxt.subschema({ ...where, compositeRule: true }, holds)
  cxt.reset()
  return [holds, applied as KeywordCxt['it']]
}

/** Every subschema starts with this: it pays for its steps, gives up once enough has failed, and tests its own rules. */
const own: Emit = (cxt) => {
  const { gen, it, data, parentSchema } = cxt
  const { rules, defaults } = (cxt.schema as Own)()
  // Ajv would spell this out in each failure that it adds.
  Object.assign(it, { errSchemaPath: '' })
  const { properties = {}, prefixItems = [], allOf = [], anyOf = [], oneOf = [], when = [], $ref } = parentSchema
  const inPlace = allOf.length + anyOf.length + oneOf.length + when.length + ($ref ? 1 : 0)
  const steps = 1 + rules.length + defaults.length + Object.keys(properties).length + prefixItems.length + inPlace
  // A call that fails copies the failures so far.
  gen.code($ref ? _`${run}.charge(${steps + 4} + (${errors} >> 2))` : _`${run}.charge(${steps})`)
  // Left to itself, ajv starts these records inside a branch, and so loses them or keeps those of the item before.
  if (it.opts.unevaluated && parentSchema.applies) {
    it.props = gen.var('props', _`Object.create(null)`)
    it.items = gen.var('items', 0)
  }
  if (!it.compositeRule) {
    gen.if(_`${errors} >= ${2 * MAX_PROBLEMS}`, () => gen.assign(_`${it.validateName}.errors`, vErrors).return(false))
  }
  for (const [key, content] of defaults) {
    gen.if(
      _`${run}.isMap(${data}) && !${run}.has(${data}, ${key})`,
      _`${run}.fill(${data}, ${key}, ${literal(content)})`,
    )
  }
  if (rules.length > 0) gen.var(value, data)
  for (const { fails, expected, received, below } of rules) gen.if(fails, () => fail(cxt, expected, received, below))
}

/** Ends a subschema that applies others. Whatever applied it will copy the names that it evaluated. */
const applies: Emit = ({ gen, it }) => {
  if (it.props instanceof Name) gen.code(_`${run}.charge(10 + 30 * Object.keys(${it.props}).length)`)
}

/** Ajv compares the length with its record of evaluated items, even when that is `true`, for all of them. */
const afterEvaluated =
  (emit: Emit): Emit =>
  (cxt): void => {
    const { gen, it, data } = cxt
    if (it.items instanceof Name) it.items = gen.var('items', _`${it.items} === true ? ${data}.length : ${it.items}`)
    emit(cxt)
  }

/** `if`, `then` and `else`. Ajv's own counts what a failed `if` evaluated, and not what a lone one did. */
const when: Emit = (cxt) => {
  const [holds, condition] = trial(cxt, { keyword: 'when', schemaProp: 0 })
  cxt.mergeValidEvaluated(condition, holds)
  const branch = (schemaProp: number) => (): void => {
    const valid = cxt.gen.name('valid')
    cxt.mergeValidEvaluated(cxt.subschema({ keyword: 'when', schemaProp }, valid), valid)
  }
  cxt.gen.if(holds, branch(1), branch(2))
}

const not: Emit = (cxt) => {
  const [holds] = trial(cxt, { keyword: 'not' })
  cxt.gen.if(holds, () => fail(cxt, 'a value that the schema does not rule out with "not"'))
}

/** Ajv's own keeps a failure for every item that does not match. */
const contains: Emit = (cxt) => {
  const { gen, data, parentSchema } = cxt
  const { minContains: min, maxContains: max = Number.POSITIVE_INFINITY } = parentSchema
  const count = gen.let('count', 0)
  if (cxt.schema === true) gen.assign(count, _`${data}.length`)
  else {
    gen.forRange('i', 0, _`${data}.length`, (index) => {
      const [holds] = trial(cxt, { keyword: 'contains', dataProp: index, dataPropType: Type.Num })
      gen.if(_`${holds} && ++${count} >= ${Number.isFinite(max) ? max + 1 : min}`, () => gen.break())
    })
  }
  const matching = (bound: number): string => `${counted(bound, 'item')} of the kind under "contains"`
  gen.if(_`${count} < ${min}`, () => fail(cxt, `at least ${matching(min)}`, _`String(${count})`))
  if (Number.isFinite(max)) gen.if(_`${count} > ${max}`, () => fail(cxt, `at most ${matching(max)}`, _`"more"`))
}

const propertyNames: Emit = (cxt) => {
  if (cxt.schema === true) return
  const { gen } = cxt
  gen.forIn('key', cxt.data, (key) =>
    cxt.subschema({ keyword: 'propertyNames', dataProp: key, data: key }, gen.name('valid')),
  )
}

/** Ajv takes bytes and dates for objects. */
const onMaps =
  (emit: Emit): Emit =>
  (cxt): void =>
    void cxt.gen.if(_`${run}.isMap(${cxt.data})`, () => emit(cxt))

/** A keyword that walks a map's keys pays for them, skips undefined properties, and cuts a long key in a path. */
const overKeys = (emit: Emit): Emit =>
  onMaps((cxt) => {
    const { gen, it } = cxt
    const passes = cxt.keyword === 'patternProperties' ? Object.keys(cxt.schema).length : 1
    const map = cxt.schema === true ? cxt.data : gen.const('map', _`${run}.defined(${cxt.data}, ${passes})`)
    const subschema: KeywordCxt['subschema'] = ({ dataProp: key, data, ...where }, valid) => {
      const { errorPath } = it
      Object.assign(it, { errorPath: str`${errorPath}${gen.const('step', _`${run}.step(${key})`)}` })
      const applied = cxt.subschema({ ...where, data: data ?? _`${map}[${key}]` }, valid)
      Object.assign(it, { errorPath })
      return applied
    }
    emit(Object.assign(Object.create(cxt), { data: map, subschema }))
  })

/** The failures of an anyOf or a oneOf become one, which remembers those of each alternative. */
const alternatives =
  (emit: Emit): Emit =>
  (cxt): void => {
    const { gen, data } = cxt
    const branches = gen.let('branches')
    const subschema: KeywordCxt['subschema'] = (where, valid) => {
      let applied: ReturnType<KeywordCxt['subschema']> | undefined
      const apply = (): void => {
        applied = cxt.subschema(where, valid)
      }
      catching(cxt, apply, (failures) => gen.code(_`(${branches} ??= []).push(${failures})`))
      return applied as ReturnType<KeywordCxt['subschema']>
    }
    const error = (): void => {
      fail(cxt, 'a value that matches exactly one alternative, not several')
      gen.if(_`${branches}?.length === ${cxt.schema.length}`, _`${vErrors}.at(-1).branches = ${branches}`)
    }
    emit(Object.assign(Object.create(cxt), { data, subschema, error }))
  }

/** Sets ajv up to compile a Translation. The order is that of checking: `own` first, `unevaluated…` last. */
export function teach(ajv: Ajv2020): void {
  const builtIn = (keyword: string): Emit => (ajv.getKeyword(keyword) as CodeKeywordDefinition).code
  const keywords: [keyword: string, code: Emit, rest?: Partial<CodeKeywordDefinition>][] = [
    ['own', own, { before: '$ref' }],
    ['when', when],
    ['not', not],
    ['anyOf', alternatives(builtIn('anyOf'))],
    ['oneOf', alternatives(builtIn('oneOf'))],
    ['contains', contains, { type: 'array' }],
    ['propertyNames', overKeys(propertyNames)],
    ['properties', onMaps(builtIn('properties'))],
    ['patternProperties', overKeys(builtIn('patternProperties'))],
    ['additionalProperties', overKeys(builtIn('additionalProperties'))],
    ['unevaluatedProperties', overKeys(builtIn('unevaluatedProperties'))],
    ['unevaluatedItems', afterEvaluated(builtIn('unevaluatedItems')), { type: 'array' }],
    ['applies', applies, { post: true }],
  ]
  for (const [keyword, code, rest] of keywords) {
    ajv.removeKeyword(keyword).addKeyword({ keyword, code, trackErrors: true, ...rest })
  }
}
