import { isPlain } from '../problem.ts'

/** A property's name is repeated in the generated code for everything below it. */
const MAX_NAME_LENGTH = 256

/** Building a pattern's program comes before its size is known. */
const MAX_PATTERN_LENGTH = 1000

export const TYPES = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object'] as const

type Bound = number | bigint

/** The keywords that are not subschemas, once `KEYWORDS` has passed them. */
export interface Keywords {
  $id?: string
  $anchor?: string
  $dynamicAnchor?: string
  $ref?: string
  $dynamicRef?: string
  type?: (typeof TYPES)[number] | (typeof TYPES)[number][]
  format?: string
  contentEncoding?: string
  const?: unknown
  enum?: unknown[]
  default?: unknown
  minimum?: Bound
  maximum?: Bound
  exclusiveMinimum?: Bound
  exclusiveMaximum?: Bound
  multipleOf?: Bound
  minLength?: number
  maxLength?: number
  pattern?: string
  items?: unknown
  minItems?: number
  maxItems?: number
  uniqueItems?: boolean
  minContains?: number
  maxContains?: number
  minProperties?: number
  maxProperties?: number
  required?: string[]
  dependentRequired?: Record<string, string[]>
  dependencies?: Record<string, unknown>
}

interface Form {
  expected: string
  test(content: unknown): boolean
  subschemas?(content: unknown): [key: string | undefined, schema: unknown][]
}

const form = (expected: string, test: Form['test'], subschemas?: Form['subschemas']): Form => ({
  expected,
  test,
  subschemas,
})
const isText = (content: unknown, limit: number): content is string =>
  typeof content === 'string' && content.length <= limit
const isBound = (content: unknown): content is Bound => typeof content === 'bigint' || Number.isFinite(content)
const isType = (content: unknown): boolean => (TYPES as readonly unknown[]).includes(content)
const isNames = (content: unknown): boolean =>
  Array.isArray(content) && content.every((name) => isText(name, MAX_NAME_LENGTH))
const entries = (content: unknown): [string, unknown][] => Object.entries(content as object)

function isMapOf(content: unknown, test: Form['test'], keyLength = MAX_NAME_LENGTH): boolean {
  if (typeof content !== 'object' || content === null || !isPlain(content)) return false
  return entries(content).every(([key, value]) => key.length <= keyLength && test(value))
}

const NAMES = `names of at most ${MAX_NAME_LENGTH} characters`
const PATTERN = `of at most ${MAX_PATTERN_LENGTH} characters`
const DRAFTS = /^https?:\/\/json-schema\.org\/(?:draft\/2020-12|draft-07)\/schema#?$/

/** A subschema is checked when it is read itself. */
const later = (): boolean => true

const FORMS: [keywords: string, form: Form][] = [
  ['$schema', form('the URI of draft 2020-12 or draft-07', (content) => isText(content, 100) && DRAFTS.test(content))],
  [
    '$id $anchor $dynamicAnchor $ref $dynamicRef format contentEncoding',
    form('a short string', (content) => isText(content, 1000)),
  ],
  [
    'type',
    form(`one of ${TYPES.join(', ')}, or a list of them`, (content) =>
      Array.isArray(content) ? content.length > 0 && content.every(isType) : isType(content),
    ),
  ],
  ['enum', form('a list', Array.isArray)],
  ['minimum maximum exclusiveMinimum exclusiveMaximum', form('a number', isBound)],
  ['multipleOf', form('a number above 0', (content) => isBound(content) && content > 0)],
  [
    'minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
    form('a whole number, 0 or more', (content) => Number.isInteger(content) && (content as number) >= 0),
  ],
  ['pattern', form(`a pattern ${PATTERN}`, (content) => isText(content, MAX_PATTERN_LENGTH))],
  ['uniqueItems', form('true or false', (content) => typeof content === 'boolean')],
  ['required', form(`a list of ${NAMES}`, isNames)],
  ['dependentRequired', form(`a map of lists of ${NAMES}`, (content) => isMapOf(content, isNames))],
  [
    'not if then else items additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames',
    form('a schema', later, (content) => [[undefined, content]]),
  ],
  [
    'allOf anyOf oneOf prefixItems',
    form('a list of one or more schemas', (content) => Array.isArray(content) && content.length > 0, entries),
  ],
  [
    'properties dependentSchemas $defs definitions',
    form(`a map from ${NAMES} to schemas`, (content) => isMapOf(content, later), entries),
  ],
  [
    'patternProperties',
    form(
      `a map from patterns ${PATTERN} to schemas`,
      (content) => isMapOf(content, later, MAX_PATTERN_LENGTH),
      entries,
    ),
  ],
  [
    'dependencies',
    form(
      `a map of schemas or lists of ${NAMES}`,
      (content) => isMapOf(content, (value) => !Array.isArray(value) || isNames(value)),
      (content) => entries(content).filter(([, value]) => !Array.isArray(value)),
    ),
  ],
]

/** Every keyword that has a meaning here, and what it must hold. Any other is a note for people, and is left out. */
export const KEYWORDS = new Map(
  FORMS.flatMap(([keywords, form]) => keywords.split(' ').map((keyword) => [keyword, form])),
)
