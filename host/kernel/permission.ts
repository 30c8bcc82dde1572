import { Fault } from '../wire/fault.ts'
import { nearest } from '../wire/nearest.ts'
import { isId, isPattern, matches } from './pattern.ts'

/** Each kind of permission: what follows its word, and what it lets a plugin do. */
const KINDS = {
  use: { takes: 'ID', lets: 'call' },
  provide: { takes: 'ID', lets: 'answer calls to' },
  hook: { takes: 'ID', lets: 'read, rewrite or veto calls to' },
  emit: { takes: 'TOPIC', lets: 'emit' },
  listen: { takes: 'TOPIC', lets: 'listen to' },
  kv: { takes: '', lets: 'keep a key-value store of its own' },
  data: { takes: '', lets: 'keep files in a folder of its own' },
  tmp: { takes: '', lets: 'use a temporary folder of its own' },
  net: { takes: 'HOST', lets: 'reach' },
  'fs:read': { takes: 'MOUNT', lets: 'read files in the mount' },
  'fs:write': { takes: 'MOUNT', lets: 'write and delete files in the mount' },
  env: { takes: 'NAME', lets: 'read the environment variable' },
  secret: { takes: 'NAME', lets: 'send the secret' },
  'context:read': { takes: 'SECTION', lets: 'read the context section' },
  'context:write': { takes: 'SECTION', lets: 'write the context section' },
  'admin:read': { takes: '', lets: 'read the counters of every plugin' },
  'admin:restart': { takes: '', lets: 'restart any plugin' },
} as const

export type Kind = keyof typeof KINDS

/** A declaration, a grant or a need, taken apart. */
export interface Permission {
  kind: Kind
  /** The id, topic, mount, section or variable. Empty for a kind that has none. */
  name: string
  /** As a URL spells it, perhaps after `*.`. */
  host?: string
  port?: number
}

/** The longest host name, with a secret's name and a port, fits. */
export const MAX_PERMISSION_LENGTH = 512

/** The ports of `http:` and `https:`. Any other is a different service, so a grant has to name it. */
export const WEB_PORTS = [80, 443]

const VARIABLE = /^[A-Za-z_]\w*$/
const ADDRESS = /^(\*\.)?(\[[\da-f:.]+\]|[^\s/\\?#@:*%[\]]+)(?::(\d{1,5}))?$/i
const HOSTNAME = /^(\[.+\]|[\w-]+(\.[\w-]+)*\.?)$/
const IP_ADDRESS = /^(\[.+\]|[\d.]+)$/

const ALL_KINDS = Object.keys(KINDS) as Kind[]
const kindOf = (words: string): Kind | undefined => ALL_KINDS.find((kind) => `${words}:`.startsWith(`${kind}:`))
const formOf = (kind: Kind): string => (KINDS[kind].takes ? `${kind}:${KINDS[kind].takes}` : kind)

function readAddress(text: string): Pick<Permission, 'host' | 'port'> | undefined {
  const [, star = '', written, digits] = ADDRESS.exec(text) ?? []
  if (!written || !URL.canParse(`http://${written}`)) return undefined
  const { hostname } = new URL(`http://${written}`)
  const port = digits ? Number(digits) : undefined
  if (!HOSTNAME.test(hostname) || (star && IP_ADDRESS.test(hostname))) return undefined
  return port === undefined || (port >= 1 && port <= 65535) ? { host: star + hostname, port } : undefined
}

/** Takes the words apart, if they are well formed. */
export function readPermission(words: string): Permission | undefined {
  const kind = words.length <= MAX_PERMISSION_LENGTH && kindOf(words)
  if (!kind) return undefined
  const rest = words.slice(kind.length + 1)
  const at = (name: string, text: string): Permission | undefined => {
    const address = readAddress(text)
    return address && { kind, name, ...address }
  }
  if (kind === 'net') return at('', rest)
  if (kind === 'secret' && rest.includes('@')) {
    const [name] = rest.split('@', 1)
    return VARIABLE.test(name) ? at(name, rest.slice(name.length + 1)) : undefined
  }
  const { takes } = KINDS[kind]
  const valid = { '': words === kind, NAME: VARIABLE.test(rest), MOUNT: isId(rest), SECTION: isId(rest) }
  return (valid[takes as keyof typeof valid] ?? isPattern(rest)) ? { kind, name: rest } : undefined
}

function adviceOn(words: string): string {
  const kind = kindOf(words)
  if (kind === 'net') return 'Write net:HOST, net:HOST:PORT or net:*.HOST, with no scheme or path.'
  if (kind === 'secret') return 'Declare it as secret:NAME, and grant it as secret:NAME@HOST.'
  if (kind) return `Write ${formOf(kind)}.`
  const [first, second] = words.toLowerCase().split(':', 2)
  const near = [...nearest(`${first}:${second}`, ALL_KINDS, 1), ...nearest(first, ALL_KINDS, 2)] as Kind[]
  const family = ALL_KINDS.filter((known) => known.startsWith(`${first}:`))
  const likely = family.length ? family : [...new Set(near)]
  return likely.length
    ? `Did you mean ${likely.map(formOf).join(' or ')}?`
    : `The forms are ${ALL_KINDS.map(formOf).join(', ')}.`
}

/** Takes the words apart, or says which form they were probably meant to have. */
export function parsePermission(words: string): Permission {
  const permission = readPermission(words)
  if (permission) return permission
  throw new Fault('invalid-input', `${JSON.stringify(words.slice(0, 80))} is not a permission. ${adviceOn(words)}`)
}

/** Like {@link parsePermission}, for the operator's side, where a secret must be bound to a host. */
export function parseGrant(words: string): Permission {
  if (words === 'all') throw new Fault('invalid-input', "all cannot be one of a list of grants. Write grant: 'all'.")
  const grant = parsePermission(words)
  if (grant.kind !== 'secret' || grant.host) return grant
  throw new Fault('invalid-input', `${words} does not say where the secret may be sent. Write ${words}@HOST.`)
}

const addressOf = ({ host = '', port }: Permission): string => (port ? `${host}:${port}` : host)

/** The permission's one spelling. */
export function wordsOf(permission: Permission): string {
  const target = [permission.name, addressOf(permission)].filter(Boolean).join('@')
  return target ? `${permission.kind}:${target}` : permission.kind
}

/** Whether one permission includes another. A host or port that the first leaves out stands for any. */
export function includes(held: Permission, need: Permission): boolean {
  if (held.kind !== need.kind || !matches(held.name, need.name)) return false
  if (held.host === undefined) return true
  const host = held.host.startsWith('*.') ? need.host?.endsWith(held.host.slice(1)) : held.host === need.host
  return host === true && (held.port === undefined || held.port === need.port)
}

/**
 * What a permission lets a plugin do, as words that follow "may".
 *
 * @example
 * describePermission('secret:KEY@api.example.com') // 'send the secret KEY to api.example.com'
 */
export function describePermission(words: string): string {
  const permission = parsePermission(words)
  const name = permission.name.replace(/^\*$/, 'anything').replace(/^(.+)[./]\*$/, 'anything under $1')
  const address = addressOf(permission).replace(/^\*\./, 'any host under ')
  return [KINDS[permission.kind].lets, name, name && address && 'to', address].filter(Boolean).join(' ')
}
