// Real NATS servers on loopback, for the tests and the benchmark.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

const BUILT = fileURLToPath(new URL('../../.toolchains/nats/bin/nats-server', import.meta.url))

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(servers.map((server) => once(server, 'listening')))
  const ports = servers.map((server) => server.address().port)
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return ports
}

/** Ends a process at once, as a failing machine would. */
export async function kill(child) {
  if (child.exitCode === null && child.signalCode === null && child.kill('SIGKILL')) await once(child, 'exit')
}

function serverOf(file, port, monitor) {
  let child = null
  const isHealthy = () =>
    fetch(`http://127.0.0.1:${monitor}/healthz`).then(
      ({ ok }) => ok,
      () => false,
    )
  return {
    port,
    url: `nats://127.0.0.1:${port}`,
    kill: () => kill(child),
    /** Resolves when it has caught up with the others. */
    async start() {
      child = spawn(existsSync(BUILT) ? BUILT : 'nats-server', ['--config', file], { stdio: 'ignore' })
      await once(child, 'spawn')
      while (!(await isHealthy())) {
        if (child.exitCode !== null || child.signalCode) throw new Error(`nats-server has ended. See ${file}.`)
        await sleep(50)
      }
    },
  }
}

/** One server or a cluster of them, with JetStream and these further settings. */
export async function startNats({ count = 1, ...settings } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-nats-'))
  const ports = await freePorts(3 * count)
  const [clients, monitors, routes] = [0, 1, 2].map((part) => ports.slice(part * count, (part + 1) * count))
  const servers = clients.map((port, index) => {
    const cluster = {
      name: 'test',
      listen: `127.0.0.1:${routes[index]}`,
      routes: routes.map((route) => `nats://127.0.0.1:${route}`),
    }
    const config = {
      server_name: `s${index}`,
      listen: `127.0.0.1:${port}`,
      http: `127.0.0.1:${monitors[index]}`,
      jetstream: { store_dir: join(folder, `s${index}`) },
      ...(count > 1 && { cluster }),
      ...settings,
    }
    const file = join(folder, `s${index}.conf`)
    writeFileSync(file, JSON.stringify(config, null, 2))
    return serverOf(file, port, monitors[index])
  })
  const stop = async () => {
    await Promise.all(servers.map((server) => server.kill()))
    rmSync(folder, { recursive: true, force: true })
  }
  await Promise.all(servers.map((server) => server.start())).catch((error) => stop().then(() => Promise.reject(error)))
  return { servers, url: servers.map(({ url }) => url).join(), stop }
}
