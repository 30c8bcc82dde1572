import { homedir } from 'node:os'
import { dirname, resolve } from 'node:path'
import * as v from 'valibot'
import { LEVELS } from '../journal/entries.ts'
import { readDocument } from '../kernel/document.ts'
import { PLACEMENTS } from '../kernel/driver.ts'
import {
  checked,
  distinct,
  expected,
  type Field,
  fields,
  flag,
  limits,
  list,
  mapping,
  oneOf,
  optional,
  parsed,
  quantity,
  shortFor,
  table,
  text,
} from '../kernel/fields.ts'
import { checkName } from '../kernel/manifest.ts'
import { parseGrant, wordsOf } from '../kernel/permission.ts'
import { Fault } from '../wire/fault.ts'
import { asText } from '../wire/problem.ts'
import { parseDuration, parseSize } from '../wire/units.ts'
import { agentField } from './agent-field.ts'
import { MAX_PROJECT_SIZE, type McpEntry, type Project, type Settings } from './project.ts'

const version = checked(
  v.unknown(),
  (value) => value !== 1 && 'This Mortise reads version 1 of this file. Write version: 1, or install a newer Mortise.',
) as Field<1>

const refuseAll = (value: unknown): unknown => {
  if (![value].flat().some((words) => asText(words).toLowerCase() === 'all')) return value
  const reason = 'all is not accepted here, since an update of the plugin could widen it'
  throw new Fault('invalid-input', `${reason}. List each grant: mortise inspect shows what the plugin asks for.`)
}

const words = v.string(expected('text such as "net:api.example.com", with no space after the colon')) as Field<string>
const grants = v.pipe(parsed(v.unknown(), refuseAll), list(parsed(words, (grant) => wordsOf(parseGrant(grant)))))

// YAML reads 007 as 7 and 1.10 as 1.1, so a variable that looks like a number has to be quoted.
const variable = v.string(expected('text, in quotes if it looks like a number or like true or false')) as Field<string>

function problemWithServer({ command, url, args, cwd, env, headers }: McpEntry): string | false {
  if (!command === !url) return 'Give either the command that starts this server, or its url.'
  if (url) return !!(args ?? cwd ?? env) && 'args, cwd and env go with a command. A server at a url takes headers.'
  return !!headers && 'headers go with a url. A command takes env.'
}

/** A new field takes a line here and one in `Settings`. */
function projectSchema(folder: string): Field<Settings> {
  const written = checked(
    text,
    (value) => !value && 'A path cannot be empty. For the folder of this file, write a dot.',
  )
  const path = parsed(written, (value) => resolve(folder, value.replace(/^~(?=\/)/, homedir)))
  const plugin = fields({
    name: optional(parsed(text, checkName)),
    path,
    source: optional(text),
    grant: optional(grants),
    limits: optional(limits),
    config: optional(mapping),
    placement: optional(oneOf(PLACEMENTS)),
    mounts: optional(table(path)),
    env: optional(table(variable)),
    durable: optional(flag),
    local: optional(flag),
  })
  const server = fields({
    name: parsed(text, checkName),
    command: optional(text),
    args: optional(list(variable)),
    cwd: optional(path),
    env: optional(table(variable)),
    url: optional(
      checked(text, (url) => !(/^https?:/i.test(url) && URL.canParse(url)) && 'Write an http or https URL.'),
    ),
    headers: optional(table(variable)),
    limits: optional(limits),
  })
  const servers = list(
    parsed(checked(server, problemWithServer), (entry) => ({ ...entry, cwd: entry.cwd ?? resolve(folder) })),
  )
  const recording = fields({
    file: optional(path),
    level: optional(oneOf(LEVELS)),
    segment: optional(parsed(quantity, parseSize)),
    keep: optional(parsed(quantity, parseDuration)),
    maxSize: optional(parsed(quantity, parseSize)),
  })
  const cluster = fields({
    name: optional(text),
    lease: optional(parsed(quantity, parseDuration)),
    replicas: optional(parsed(quantity, Number)),
    credentials: optional(path),
    tls: optional(fields({ ca: optional(path), cert: optional(path), key: optional(path) })),
  })
  return fields({
    version: optional(version),
    plugins: optional(distinct(list(shortFor('path', plugin)), ({ name }) => name)),
    mcp: optional(distinct(servers, ({ name }) => name)),
    mounts: optional(table(path)),
    limits: optional(limits),
    agent: optional(agentField),
    record: optional(v.lazy((value) => (typeof value === 'boolean' ? flag : shortFor('file', recording)))),
    cluster: optional(cluster),
  })
}

/** Reads the text of a `mortise.yaml`. Every path in the result is absolute. */
export function readProject(source: string, file: string): Project {
  const schema = projectSchema(dirname(file))
  const { value, locate } = readDocument(source, file, { schema, code: 'invalid-input', maxSize: MAX_PROJECT_SIZE })
  const plugins = (value.plugins ?? []).map((entry, index) => ({ ...entry, origin: locate(['plugins', index]) }))
  return { ...value, plugins, file: resolve(file) }
}
