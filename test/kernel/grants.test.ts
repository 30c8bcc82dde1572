import { expect, test } from 'vitest'
import { Grants } from '../../host/kernel/grants.ts'
import { manifestOf } from '../../host/kernel/manifest.ts'
import { describePermission } from '../../host/kernel/permission.ts'

const grants = (declares, granted = [], name = 'weather') =>
  new Grants(name, manifestOf({ name: 'weather', ...declares }), granted)
const asks = (...permissions) => ({ permissions })

test.each([
  [{ uses: ['a.*'] }, 'use:a.b', 'use:a.b'],
  [{ uses: ['tenant/a.b'] }, 'use:tenant/*', 'use:tenant/a.b'],
  [{ capabilities: ['model.chat'] }, 'provide:model.chat', 'provide:model.chat'],
  [{ emits: ['task.completed'] }, 'emit:*', 'emit:task.completed'],
  [{ listens: ['*'] }, 'listen:plugin.*', 'listen:plugin.started'],
  [{ hooks: ['a.*'] }, 'hook:a.*', 'hook:a.b'],
  [asks('net:A.com'), 'net:a.COM', 'net:a.com:443'],
  [asks('net:*.a.com'), 'net:x.y.a.com', 'net:x.y.a.com:80'],
  [asks('net:a.com'), 'net:a.com:8080', 'net:a.com:8080'],
  [asks('net:bücher.example'), 'net:bücher.example', 'net:xn--bcher-kva.example:443'],
  [asks('net:[0:0::1]:81'), 'net:[::1]:81', 'net:[::1]:81'],
  [asks('fs:read:work'), 'fs:read:work', 'fs:read:work'],
  [asks('env:HOME'), 'env:HOME', 'env:HOME'],
  [asks('secret:KEY'), 'secret:KEY@a.com', 'secret:KEY@a.com:443'],
  [asks('context:write:plan'), 'context:write:plan', 'context:write:plan'],
  [asks('admin:read'), 'admin:read', 'admin:read'],
])('%j and %s together allow %s, and neither does alone', (declares, grant, need) => {
  expect(grants(declares, [grant]).allows(need)).toBe(true)
  expect(grants(declares).allows(need)).toBe(false)
  expect(grants({}, [grant]).allows(need)).toBe(false)
})

test.each([
  [asks('kv'), 'kv'],
  [asks('data'), 'data'],
  [asks('tmp'), 'tmp'],
  [{ capabilities: ['weather.now'] }, 'provide:weather.now'],
  [{ emits: ['weather.*'] }, 'emit:weather.changed'],
  [{ listens: ['*'] }, 'listen:weather.changed'],
  [{ listens: ['timer.*'] }, 'listen:timer.fired'],
  [{ listens: ['job.due'] }, 'listen:job.due'],
])('%j needs no grant for %s', (declares, need) => {
  expect(grants(declares).allows(need)).toBe(true)
  expect(grants({}, 'all').allows(need)).toBe(false)
})

test.each([
  [asks('net:a.com'), 'net:a.com:8080'],
  [asks('net:a.com:81'), 'net:a.com:443'],
  [asks('net:a.com'), 'net:x.a.com:443'],
  [asks('net:*.a.com'), 'net:a.com:443'],
  [asks('net:*.a.com'), 'net:nota.com:443'],
  [asks('net:a.com'), 'net:b.com@a.com:443'],
  [asks('fs:read:work'), 'fs:write:work'],
  [asks('fs:read:work'), 'fs:read:work2'],
  [asks('admin:read'), 'admin:restart'],
  [asks('secret:KEY', 'net:a.com'), 'secret:KEY@b.com:443'],
  [asks('secret:KEY', 'net:a.com'), 'secret:KEY@a.com:8080'],
  [asks('secret:KEY', 'net:a.com', 'env:KEY'), 'env:KEY'],
  [asks('secret:KEY', 'net:a.com', 'env:key'), 'env:key'],
  [{ uses: ['*'] }, 'use:http.fetch'],
  [{ hooks: ['*'] }, 'hook:kv.get'],
  [{ capabilities: ['kv.get'] }, 'provide:kv.get'],
  [{ emits: ['*'] }, 'emit:plugin.started'],
  [{ emits: ['*'] }, 'emit:Hook.before'],
  [{ emits: ['*'] }, 'emit:*'],
  [asks('kv'), 'nonsense'],
])('even all of %j does not allow %s', (declares, need) => {
  const all = grants(declares, 'all')
  expect(all.allows(need)).toBe(false)
  expect(all.denial(need)).toMatchObject({ code: 'denied', details: { plugin: 'weather', need } })
})

test('all is spelled out, and can be granted again as a list', () => {
  const declares = { ...asks('kv', 'net:a.com', 'secret:KEY'), capabilities: ['weather.now', 'memory.recall'] }
  const all = grants(declares, 'all')
  expect(all.declared).toEqual(['kv', 'net:a.com', 'secret:KEY', 'provide:memory.recall'])
  expect(all.granted).toEqual(['net:a.com', 'secret:KEY@a.com', 'provide:memory.recall'])
  expect(grants(declares, all.granted).allows('secret:KEY@a.com:443')).toBe(true)
})

test("a plugin's namespace follows the name that the operator gives it", () => {
  const declares = { capabilities: ['weather.now', 'tenant.now', 'tenants.now'] }
  const provided = (granted) =>
    declares.capabilities.filter((id) => grants(declares, granted, 'tenant').allows(`provide:${id}`))
  expect(provided([])).toEqual(['tenant.now'])
  expect(provided('all')).toEqual(['tenant.now', 'tenants.now'])
  expect(provided(['provide:weather.*'])).toEqual(['weather.now', 'tenant.now'])
})

test('answers stay right when more are asked than are remembered', () => {
  const some = grants({ uses: ['yes.*'] }, 'all')
  const needs = Array.from({ length: 2000 }, (_, n) => `use:${n % 2 ? 'yes' : 'no'}.n${n % 600}`)
  expect(needs.filter((need) => some.allows(need))).toEqual(needs.filter((need) => need.includes('yes')))
})

test.each([
  [
    asks('net:api.example.com'),
    'net:api.example.com:443',
    'weather may not reach api.example.com: it declares net:api.example.com, which has not been granted.\n' +
      'Add --grant net:api.example.com, or add it under grant: in mortise.yaml.',
  ],
  [asks('secret:K'), 'secret:K@a.com:81', 'it declares secret:K, but secret:K@a.com:81 has not been granted.'],
  [{}, 'secret:K@a.com:443', 'Add "secret:K" under permissions: in the manifest, and grant secret:K@a.com.'],
  [{}, 'use:a.b', 'Add "a.b" under uses: in the manifest, and grant use:a.b.'],
  [{}, 'kv', 'Add "kv" under permissions: in the manifest.'],
  [{}, 'emit:host.closed', 'weather may not emit host.closed: only the host emits that topic.'],
])('a denial with %j of %s says what is missing', (declares, need, message) => {
  expect(grants(declares).denial(need).message).toContain(message)
})

test.each([
  [['nte:a.com'], 'net:HOST?'],
  [['uses:a.b'], 'Did you mean use:ID?'],
  [['fs:work'], 'Did you mean fs:read:MOUNT or fs:write:MOUNT?'],
  [['net:https://a.com/x'], 'with no scheme or path'],
  [['net:a.com:70000'], 'Write net:HOST, net:HOST:PORT'],
  [['net:*'], 'Write net:HOST, net:HOST:PORT'],
  [['env:*'], 'Write env:NAME.'],
  [['secret:KEY'], 'Write secret:KEY@HOST.'],
  [['all'], 'cannot be one of a list'],
  ['net:a.com', "must be 'all' or a list"],
])('the grant %j is refused', (granted, message) => {
  expect(() => grants({}, granted)).toThrow(
    expect.objectContaining({ code: 'invalid-input', message: expect.stringContaining(message) }),
  )
})

test.each([
  ['net:*.a.com:81', 'reach any host under a.com:81'],
  ['secret:KEY@a.com', 'send the secret KEY to a.com'],
  ['hook:notes.*', 'read, rewrite or veto calls to anything under notes'],
  ['use:*', 'call anything'],
  ['kv', 'keep a key-value store of its own'],
])('%s lets a plugin %s', (words, description) => {
  expect(describePermission(words)).toBe(description)
})
