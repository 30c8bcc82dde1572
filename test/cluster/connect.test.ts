import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { nkeys } from '@nats-io/transport-node'
import { expect, test } from 'vitest'
import { guestIn } from '../services/plugin.ts'
import { ROOT, tempFolder, testHost } from '../support/host.ts'
import { ownNats } from './nodes.ts'

const nodeWith = (cluster, options = {}) => testHost({ cluster, ...options })
const REFUSED = { code: 'unavailable', message: expect.stringContaining('cannot be joined') }

async function expectToWork(cluster) {
  const use = await guestIn(await nodeWith(cluster), 'shop', ['kv'])
  await use('kv.set', { key: 'k', value: 1 })
  expect(await use('kv.get', { key: 'k' })).toBe(1)
}

function fileWith(content) {
  const file = join(tempFolder(), 'secret')
  writeFileSync(file, content)
  return file
}

/** A claim in NATS's own dialect of JWT. */
function jwt(issuer, subject, nats) {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url')
  const claim = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } }
  const signed = `${part({ typ: 'JWT', alg: 'ed25519-nkey' })}.${part(claim)}`
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`
}

test.each([
  [{ user: 'ada', password: 'p@ss/word' }, 'ada:p%40ss%2Fword', 'ada:hunter2'],
  [{ token: 'open-sesame' }, 'open-sesame', 'hunter2'],
])('a URL carries %j, and a fault never repeats it', async (authorization, right, wrong) => {
  const { url } = await ownNats({ authorization })
  await expectToWork({ servers: url.replace('//', `//${right}@`) })
  const fault = await nodeWith({ servers: url.replace('//', `//${wrong}@`) }).catch((fault) => fault)
  expect(fault).toMatchObject(REFUSED)
  expect(JSON.stringify(fault)).not.toContain('hunter2')
})

test("an NKey's seed is a credential, which no mount exposes", async () => {
  const user = nkeys.createUser()
  const { url } = await ownNats({ authorization: { users: [{ nkey: user.getPublicKey() }] } })
  const credentials = fileWith(user.getSeed())
  await expectToWork({ servers: url, credentials })
  await expect(nodeWith({ servers: url, credentials: fileWith(nkeys.createUser().getSeed()) })).rejects.toMatchObject(
    REFUSED,
  )
  const host = await nodeWith({ servers: url, credentials }, { mounts: { keys: join(credentials, '..') } })
  const use = await guestIn(host, 'reader', ['fs:read:keys'])
  await expect(use('fs.read', { path: 'keys/secret' })).rejects.toMatchObject({ code: 'denied' })
})

test('a .creds file is a credential', async () => {
  const [operator, user] = [nkeys.createOperator(), nkeys.createUser()]
  const [system, account] = [nkeys.createAccount(), nkeys.createAccount()]
  const free = { subs: -1, data: -1, payload: -1 }
  const limits = { ...free, conn: -1, disk_storage: -1, streams: -1, consumer: -1 }
  const { url } = await ownNats({
    operator: jwt(operator, operator, { type: 'operator' }),
    system_account: system.getPublicKey(),
    resolver: 'MEMORY',
    resolver_preload: {
      [system.getPublicKey()]: jwt(operator, system, { type: 'account' }),
      [account.getPublicKey()]: jwt(operator, account, { type: 'account', limits }),
    },
  })
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`
  const token = block('NATS USER JWT', jwt(account, user, { type: 'user', ...free }))
  await expectToWork({
    servers: url,
    credentials: fileWith(token + block('USER NKEY SEED', Buffer.from(user.getSeed()))),
  })
  await expect(nodeWith({ servers: url })).rejects.toMatchObject(REFUSED)
})

test('TLS checks the certificates of both ends', async () => {
  const folder = tempFolder()
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name))
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost,IP:127.0.0.1'
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' })
  const { url } = await ownNats({ tls: { cert_file: cert, key_file: key, ca_file: cert, verify: true } })
  await expectToWork({ servers: url, tls: { ca: cert, cert, key } })
  for (const tls of [{ ca: cert }, { cert, key }, undefined]) {
    await expect(nodeWith({ servers: url, tls })).rejects.toMatchObject(REFUSED)
  }
})

test('a server without TLS is refused if TLS was asked for, and so is one without JetStream', async () => {
  const { url } = await ownNats({ jetstream: false })
  await expect(nodeWith({ servers: url.replace('nats:', 'tls:') })).rejects.toMatchObject(REFUSED)
  await expect(nodeWith({ servers: url })).rejects.toThrow('has no JetStream')
})

test('no plugin reaches the server, whatever it is granted', async () => {
  const { url, servers } = await ownNats()
  const address = `127.0.0.1:${servers[0].port}`
  const use = await guestIn(await nodeWith({ servers: url }), 'web', [`net:${address}`])
  await expect(use('http.fetch', { url: `http://${address}` })).rejects.toMatchObject({ code: 'denied' })
})

test.each([
  [{ servers: '' }, 'not the URL of a NATS server'],
  [{ servers: undefined }, 'not the URL of a NATS server'],
  [{ servers: 'http://127.0.0.1' }, 'not the URL of a NATS server'],
  [{ name: 'a.b' }, 'cluster.name'],
  [{ lease: 5 }, 'cluster.lease'],
  [{ replicas: 0 }, 'cluster.replicas'],
  [{ credentials: '/no/such.creds' }, '/no/such.creds cannot be read'],
])('%j is refused', async (options, message) => {
  const { url } = await ownNats()
  await expect(nodeWith({ servers: url, ...options })).rejects.toThrow(message)
})

test('without the NATS packages a host runs alone, and a cluster says what to install', () => {
  const cwd = tempFolder()
  for (const part of ['dist', 'package.json']) cpSync(join(ROOT, part), join(cwd, part), { recursive: true })
  mkdirSync(join(cwd, 'node_modules'))
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => name !== '@nats-io')) {
    symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name))
  }
  const program = `import { createHost } from 'mortise'
    await (await createHost()).close()
    await createHost({ cluster: { servers: '' } }).catch((fault) => console.log(fault.message))`
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd, encoding: 'utf8' })
  expect(printed).toContain('npm install @nats-io/transport-node @nats-io/jetstream @nats-io/kv @nats-io/obj')
})
