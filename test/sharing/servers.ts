// A web server and an npm registry, on the loopback address.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { packTar } from 'modern-tar'
import { onTestFinished } from 'vitest'

/** The origin of a server that lasts until the test ends. */
export async function serving(handler, onFinished = onTestFinished) {
  const server = createServer(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

/** It takes `npm publish`, and `put` for packages that are made by hand. `env` points npm at it, and at nothing else. */
export async function registry(onFinished = onTestFinished) {
  const packages = new Map()
  const tarballs = []
  function keep(json, tarball) {
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`
    const dist = { integrity, tarball: `${origin}/-/${tarballs.push(tarball) - 1}.tgz` }
    const versions = { ...packages.get(json.name)?.versions, [json.version]: { ...json, dist } }
    packages.set(json.name, { name: json.name, versions, 'dist-tags': { latest: json.version } })
  }
  const origin = await serving(async (request, response) => {
    const path = decodeURIComponent(request.url.slice(1))
    if (request.method === 'PUT') {
      const { versions, _attachments } = JSON.parse(Buffer.concat(await request.toArray()))
      keep(Object.values(versions)[0], Buffer.from(Object.values(_attachments)[0].data, 'base64'))
    }
    const body = tarballs[/^-\/(\d+)\.tgz$/.exec(path)?.[1]] ?? JSON.stringify(packages.get(path))
    response.writeHead(body ? 200 : 404).end(body ?? '{}')
  }, onFinished)
  async function put(json, files = {}) {
    const entries = Object.entries({ 'package.json': JSON.stringify(json), ...files }).map(([name, body]) => ({
      header: { name: `package/${name}`, size: Buffer.byteLength(body) },
      body,
    }))
    keep(json, gzipSync(await packTar(entries)))
  }
  const home = mkdtempSync(join(tmpdir(), 'mortise-npm-'))
  onFinished(() => rmSync(home, { recursive: true }))
  writeFileSync(join(home, 'npmrc'), `${origin.replace('http:', '')}/:_authToken=test\n`)
  const settings = { registry: origin, cache: home, userconfig: `${home}/npmrc`, update_notifier: 'false' }
  const env = Object.fromEntries(
    Object.entries({ ...settings, noproxy: '127.0.0.1' }).flatMap(([key, value]) => [
      [`npm_config_${key}`, value],
      [`NPM_CONFIG_${key.toUpperCase()}`, value],
    ]),
  )
  return { put, env }
}
