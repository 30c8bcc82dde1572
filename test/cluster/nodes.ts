import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest'
import { ROOT, tempFolder, testHost } from '../support/host.ts'
import { kill, startNats } from './nats.ts'

export const eventually = (check, timeout = 20_000) => vi.waitFor(check, { timeout, interval: 25 })

/** Servers that last until the test ends. */
export async function ownNats(settings?) {
  const nats = await startNats(settings)
  onTestFinished(nats.stop)
  return nats
}

/** A server for the whole file. Each call of the result begins a new cluster on it, and gives a way to add nodes. */
export function sharedNats(settings?) {
  let nats = null
  beforeAll(async () => {
    nats = await startNats(settings)
  })
  afterAll(() => nats?.stop())
  return (common = {}) => {
    const options = { servers: nats.url, name: randomUUID().slice(0, 8), ...common }
    return Object.assign((own = {}) => testHost({ cluster: { ...options, ...own } }), { options })
  }
}

/** `mortise serve` as a node, until the test ends. */
export async function serveNode(cwd, url) {
  const args = [`${ROOT}dist/host/cli/main.js`, 'serve', '--nats', url, '--port', '0', '--data-dir', tempFolder()]
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, MORTISE_TOKEN: TOKEN } })
  onTestFinished(() => kill(child))
  let stderr = ''
  child.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  const ended = once(child, 'close').then(() => Promise.reject(new Error(stderr)))
  const [address] = await Promise.race([once(createInterface(child.stdout), 'line'), ended])
  const send = async (method, path, body?) => {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' }
    const response = await fetch(address + path, { method, headers, body: JSON.stringify(body) })
    return { status: response.status, body: await response.json() }
  }
  return { child, address, send }
}

export const TOKEN = 'a-token-that-is-long-enough-for-tests'

/** A folder with this `mortise.yaml`. */
export function projectFolder(settings) {
  const folder = tempFolder()
  writeFileSync(join(folder, 'mortise.yaml'), JSON.stringify(settings))
  return folder
}
