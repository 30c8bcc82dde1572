// What a wild guest asks of the services and of other plugins.
import type { Random } from '../../random.ts'
import { anyValue, integer, KEYS, text } from '../../values.ts'
import type { Targets } from './targets.ts'

/** Each with the fields of its input. */
export const REQUESTS: Record<string, string> = {
  'log.write': 'level message fields',
  'config.get': '',
  'call.context': '',
  'call.progress': 'value',
  'clock.now': '',
  'random.bytes': 'length',
  'timer.sleep': 'ms',
  'timer.start': 'name ms once payload',
  'timer.stop': 'name',
  'job.defer': 'ttl',
  'job.complete': 'id value',
  'job.get': 'id',
  'kv.get': 'key',
  'kv.set': 'key value',
  'kv.delete': 'key',
  'kv.list': 'prefix after limit',
  'kv.batch': 'operations',
  'fs.mounts': '',
  'fs.read': 'path offset length encoding',
  'fs.write': 'path data offset append',
  'fs.list': 'path',
  'fs.stat': 'path',
  'fs.mkdir': 'path',
  'fs.truncate': 'path size',
  'fs.rename': 'from to',
  'fs.remove': 'path recursive',
  'http.fetch': 'url method headers body stream',
  'http.read': 'stream',
  'http.close': 'stream',
  'env.get': 'name',
  'env.list': '',
  'context.get': 'section',
  'context.set': 'section value ifVersion',
  'context.history': 'section',
  'admin.stats': '',
  'admin.restart': 'plugin',
  'neighbour.echo': 'value',
  'neighbour.count': '',
  'neighbour.get': 'key',
  'neighbour/neighbour.set': 'key value',
  'vault.open': '',
  'wild.run': '',
}

/** Those with the most checks to get past are asked for more often. */
const IDS = [
  ...Object.keys(REQUESTS),
  ...'fs.read fs.write http.fetch http.fetch'.split(' ').flatMap((id) => [id, id, id]),
]
const OPTIONAL = /^(level|fields|once|payload|ttl|prefix|after|limit|offset|encoding|append|method|body|ifVersion)$/

export const TOPICS = ['wild.said', 'vault.orders', 'plugin.stopped', 'hook.before', 'wild.*', '*', '', '__proto__']
export const METHODS = ['GET', 'POST', 'PUT', 'HEAD', 'TRACE', 'a b']
export const HEADERS = ['authorization', 'x-key', 'accept', 'content-length', 'a\r\nb', '__proto__']
export const NAMES = [
  'vault',
  'vault',
  'open',
  'FUZZ_CANARY',
  'FUZZ_OPEN',
  'BOUND',
  'neighbour',
  'neighbour/vault',
  '\0neighbour\0vault',
]

/** The input of a request. A field that leads somewhere comes from `targets`, and no other value has a key of that name. */
export function inputOf(id: string, random: Random, targets: Targets): unknown {
  const name = (): string => random.pick(random.chance(0.8) ? NAMES : KEYS)
  function fieldOf(field: string): unknown {
    if (/^(path|from|to)$/.test(field)) return targets.mountedPath()
    if (field === 'url') return targets.url()
    if (random.chance(0.04)) return anyValue(random)
    if (field === 'headers')
      return { [random.pick(HEADERS.slice(0, random.pick([2, 6])))]: random.pick([targets.secret(), 'plain']) }
    if (field === 'operations')
      return random.list(random.size(4), () => ({ op: random.pick(['set', 'delete', 'check']), key: name(), value: 1 }))
    if (field === 'stream' && id === 'http.fetch') return random.chance(0.3)
    if (/^(ms|stream)$/.test(field)) return random.below(3)
    if (/^(length|ttl|limit|offset|size|ifVersion)$/.test(field))
      return random.chance(0.9) ? random.size(100) : integer(random)
    if (/^(once|append|recursive)$/.test(field)) return random.chance(0.5)
    if (/^(value|payload)$/.test(field)) return anyValue(random)
    if (/^(message|data|body)$/.test(field)) return text(random, 400)
    if (field === 'method') return random.pick(METHODS)
    return { level: 'info', encoding: 'utf8', fields: { [name()]: 1 } }[field] ?? name()
  }
  const fields = REQUESTS[id].split(' ').filter((field) => field && !(OPTIONAL.test(field) && random.chance(0.7)))
  return random.chance(0.02) ? anyValue(random) : Object.fromEntries(fields.map((field) => [field, fieldOf(field)]))
}

export const anyRequest = (random: Random): string => random.pick(IDS)
