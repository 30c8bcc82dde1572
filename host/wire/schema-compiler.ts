import { Ajv2020 } from 'ajv/dist/2020.js'
import { _, type Code, Name } from 'ajv/dist/compile/codegen/index.js'
import standalone from 'ajv/dist/standalone/index.js'
import { RE2JS } from 're2js'
import { Fault } from './fault.ts'
import { describe, Misfit, type Problem } from './problem.ts'
import { invalidSchema, SchemaDocument } from './schema/document.ts'
import { fingerprint } from './schema/equality.ts'
import { compilePattern } from './schema/pattern.ts'
import { type Constants, literal } from './schema/rules.ts'
import { Translation } from './schema/translation.ts'
import { teach } from './schema/vocabulary.ts'
import { CHECK_FORMAT, type Schema } from './schema.ts'
import { Survey } from './survey.ts'
import { weigh } from './weight.ts'

/** The text and the items of a schema. Its enums and defaults become source, which is parsed at every load. */
const MAX_SCHEMA_BYTES = 2 ** 20
const MAX_SCHEMA_ITEMS = 50_000

/** The instructions of all the patterns of one schema, which are built at every load. A Unicode class counts as 200. */
const MAX_PATTERN_COST = 20_000

/**
 * JavaScript source for a check of `schema`: one expression, for `loadCheck` or for `checkFrom` in a bundle.
 * With `defaults`, the check fills in missing properties, in place.
 *
 * @example
 * const source = generateCheck({ type: 'object', required: ['text'] })
 */
export function generateCheck(schema: Schema, { defaults = false }: { defaults?: boolean } = {}): string {
  checkSize(schema)
  const prelude = new Prelude()
  const translation = new Translation(new SchemaDocument(schema, metaSchema), (path) => prelude.at(path), defaults)
  const regExp = Object.assign((source: string) => ({ test: () => false, toString: () => source }), { code: 'pattern' })
  const ajv = new Ajv2020({
    allErrors: true,
    ownProperties: true,
    inlineRefs: false,
    messages: false,
    meta: false,
    validateSchema: false,
    strict: false,
    logger: false,
    code: { source: true, optimize: false, regExp },
  })
  // Ajv2020 turns both on, whatever it is told. They cost every check time, and dynamic references are resolved.
  Object.assign(ajv.opts, { dynamicRef: false, unevaluated: tracksEvaluated(translation) })
  teach(ajv)
  const code = standalone.default(ajv, ajv.compile(translation.schema))
  const patterns = literal([...prelude.patterns.keys()])
  return `(function (run) {
const module = {}, patterns = ${patterns}, pattern = (source) => run.pattern(patterns.indexOf(source));
${prelude.lines.join('\n')}
${code}
return { format: ${CHECK_FORMAT}, patterns, validate: module.exports };
})`
}

function checkSize(schema: Schema): void {
  const { items, bytes } = weigh(schema, MAX_SCHEMA_ITEMS)
  try {
    new Survey(schema)
  } catch (error) {
    if (!(error instanceof Misfit)) throw Fault.from(error, 'invalid-plugin')
    const { path, expected, received }: Problem = error.problem
    throw invalidSchema(path, expected, received)
  }
  if (items > MAX_SCHEMA_ITEMS) throw invalidSchema('', `at most ${MAX_SCHEMA_ITEMS} items`, 'more')
  if (bytes > MAX_SCHEMA_BYTES) throw invalidSchema('', `at most ${MAX_SCHEMA_BYTES / 2 ** 20} MiB of text`, 'more')
}

/** The documents of draft 2020-12 itself, so that a capability can take a schema. */
function metaSchema(url: string): unknown {
  return url.startsWith('https://json-schema.org/') ? new Ajv2020().schemas[url]?.schema : undefined
}

function tracksEvaluated({ used }: Translation): boolean {
  const path = used.get('unevaluatedItems')
  if (path === undefined) return used.has('unevaluatedProperties')
  // Ajv records evaluated items as a count from the start, which cannot say what `contains` matched.
  if (used.has('contains')) throw invalidSchema(path, 'either "contains" or "unevaluatedItems" in one schema', 'both')
  return true
}

/** What the generated source sets up once. */
class Prelude {
  readonly patterns = new Map<string, number>()
  readonly lines: string[] = []
  #patternCost = 0

  at(path: string): Constants {
    return {
      pattern: (source): number => this.#pattern(source, path),
      options: (values): Code => this.#options(values),
    }
  }

  #pattern(source: string, path: string): number {
    const known = this.patterns.get(source)
    if (known !== undefined) return known
    try {
      this.#patternCost +=
        source.length / 10 + 200 * (source.match(/\\p/gi)?.length ?? 0) + compilePattern(source, RE2JS).cost
    } catch (error) {
      const reason = Fault.from(error).message.replace('error parsing regexp: ', '').slice(0, 100)
      throw invalidSchema(path, 'a pattern with no lookaround or backreference', `${describe(source)} (${reason})`)
    }
    if (this.#patternCost > MAX_PATTERN_COST) throw invalidSchema(path, 'fewer or simpler patterns', describe(source))
    this.patterns.set(source, this.patterns.size)
    return this.patterns.size - 1
  }

  #options(values: unknown[]): Code {
    const name = new Name(`options${this.lines.length}`)
    const prints = JSON.stringify(values.map((option) => fingerprint(option, () => {})))
    this.lines.push(_`const ${name} = new Set(JSON.parse(${prints}));`.toString())
    return name
  }
}
