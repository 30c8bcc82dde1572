// The plugins and the servers that test/edge/app/program.js uses.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { RUNAWAYS } from '../../host/fuzz/isolation/guests/runaways.ts'
import { guest } from '../support/guest.ts'
import { listen, ROOT, type Server } from './runtimes.ts'

const ACTIONS = 'echo count call parallel repeat emit fail spin hog random config seen'.split(' ')

/** Writes `plugins/` and a project that lists them all. `host` is the one server that they declare. */
export async function writeProject(folder: string, host: string): Promise<void> {
  const names = ['markdown']
  const add = (name: string, manifest: object, binary: string | Uint8Array) => {
    const at = join(folder, 'plugins', name)
    mkdirSync(at, { recursive: true })
    writeFileSync(
      join(at, 'manifest.json'),
      JSON.stringify({ name, version: '1.0.0', entrypoint: 'plugin.wasm', ...manifest }),
    )
    if (typeof binary === 'string') symlinkSync(binary, join(at, 'plugin.wasm'))
    else writeFileSync(join(at, 'plugin.wasm'), binary)
    names.push(name)
  }
  const probe = (name: string, manifest: object, language = 'rust') => {
    const capabilities = ACTIONS.map((action) => `${name}.${action}`)
    add(name, { capabilities, ...manifest }, join(ROOT, `test/plugins/probe-${language}/plugin.wasm`))
  }
  const permissions = ['kv', `net:${host}`, 'env:COLOUR', 'secret:KEY']
  for (const language of ['rust', 'go', 'ts']) {
    probe(language, { permissions, uses: ['crm.lookup'], emits: ['task.done'], listens: ['task.*'] }, language)
  }
  probe('bare', {})
  probe('local', { permissions: ['data', `net:${host.replace('127.0.0.1', 'localhost')}`] })
  probe('pooled', { instances: 'per-call' })
  probe('dependent', { depends: [{ name: 'markdown', version: '^0.1.0' }] })
  probe('strict', {
    capabilities: [{ id: 'strict.echo', input: { type: 'string', pattern: '^(ab|a|b)+$' } }],
    config: { type: 'object', properties: { keep: { type: 'integer', default: 1000 } } },
    permissions: ['env:COLOUR'],
    limits: { fuel: 1e8 },
  })
  for (const [index, [, parts]] of RUNAWAYS.entries())
    add(`wild${index}`, { capabilities: ['wild.run'] }, await guest(parts))
  symlinkSync(join(ROOT, 'plugins/markdown'), join(folder, 'plugins/markdown'))
  for (const peer of ['extism-rust', 'extism-go', 'wit-rust']) {
    symlinkSync(join(ROOT, `test/peers/${peer}/peer.wasm`), join(folder, 'plugins', peer))
    names.push(peer)
  }

  const strict = { grant: ['env:COLOUR'], config: { note: '</script>' }, limits: { idle: 'none' } }
  const plugins = names.map((name) => ({ name, path: `plugins/${name}`, ...(name === 'strict' && strict) }))
  writeFileSync(join(folder, 'mortise.yaml'), JSON.stringify({ plugins, limits: { fuel: 3e8 } }))
}

const BOMB = gzipSync(Buffer.alloc(4 * 2 ** 20))
const OPEN = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
  'access-control-expose-headers': '*',
}

/** `asked` lists the path of every request. */
export async function startServer(): Promise<Server & { asked: string[] }> {
  const asked: string[] = []
  const server = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://server')
    const send = (status: number, body: string | Buffer, headers = {}) =>
      response.writeHead(status, { ...OPEN, ...headers }).end(body)
    asked.push(pathname)
    if (request.method === 'OPTIONS') return send(204, '')
    if (pathname === '/echo')
      return send(200, `${request.method} ${request.headers['x-key'] ?? ''}${await text(request)}`)
    if (pathname === '/redirect') return send(302, '', { location: searchParams.get('to') })
    if (pathname === '/gzip') return send(200, gzipSync('unpacked'), { 'content-encoding': 'gzip' })
    if (pathname === '/bomb') return send(200, BOMB, { 'content-encoding': 'gzip' })
    if (pathname === '/odd') return send(200, 'uryyb', { 'content-encoding': 'rot13' })
    if (pathname !== '/silent') send(200, 'hello')
  })
  return { ...server, asked }
}
