import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { Sessions, sessionsIn } from 'mortise/agent'
import type { Browser } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { launchBrowser } from '../support/browser.ts'
import { probeFolder, ROOT, tempFolder } from '../support/host.ts'
import { CALL_TOKEN, serving } from './serving.ts'

const HTML = '<img src=x onerror="alert(1)"><script>alert(2)</script><b id="made">'

let browser: Browser
beforeAll(async () => {
  browser = await launchBrowser()
})
afterAll(() => browser.close())

/** A tab on a new server. Its test fails if the page throws, breaks its policy, or asks anything of another origin. */
async function opened(options, tab) {
  const served = await serving(options)
  const { url, token } = served.server
  const page = await browser.newPage(tab)
  const problems = []
  page.on('pageerror', (error) => problems.push(error.message))
  page.on('console', (line) => /Security Policy|Trusted/.test(line.text()) && problems.push(line.text()))
  page.on('request', (request) => request.url().startsWith(url) || problems.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(problems).toEqual([])
  })
  await page.goto(`${url}/console#token=${token}`)
  return {
    ...served,
    page,
    visit: (place) => page.goto(`${url}/console/#/${place}`),
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    follow: (name) => page.getByRole('link', { name, exact: true }).first().click(),
    shows: (text, within = 'main') => expect.poll(() => page.innerText(within), { timeout: 20_000 }).toMatch(text),
  }
}

test('the token leaves the address, and only the one that administers signs in', async () => {
  const { page, server, shows, press } = await opened()
  await shows('No plugin is loaded')
  expect(page.url()).toBe(`${server.url}/console/#/plugins`)
  await press('Sign out')
  for (const [token, words] of [
    ['guess', 'is wrong'],
    [CALL_TOKEN, 'may only call'],
    [server.token, 'Plugins'],
  ]) {
    await page.getByLabel('Token').fill(token)
    await page.keyboard.press('Enter')
    await shows(words)
  }
  await server.close(0)
  await shows('cannot be reached')
})

test('plugins are shown with their grants and dependencies, and are stopped, started and reloaded', async () => {
  const { host, page, shows, press, follow } = await opened({ nodes: () => [{ Node: 'north', Plugins: 2 }] })
  await host.load(probeFolder('base'))
  await host.load(probeFolder('shop', { depends: ['base'], permissions: ['env:A', 'env:B'] }), { grant: ['env:A'] })
  await host.use({ name: 'own', version: '1.0.0' })
  await shows(/shop\s+started\s+1 not granted.*own\s+started\s+not sandboxed.*north\s+2/s)
  await follow('shop')
  await shows(/Granted\s+env:A\s+Not granted\s+env:B\s+Depends on\s+base/)
  await follow('base')
  await shows(/Needed by\s+shop/)
  await press('Stop')
  await shows('stopped', '.heading')
  expect(host.plugin('shop').state).toBe('stopped')
  await press('Start')
  await shows('started', '.heading')
  const swapped = new Promise((resolve) => host.on('plugin.swapped', resolve))
  await page.locator('.tools[aria-busy=false]').waitFor()
  await press('Reload')
  expect((await swapped).payload.plugin).toBe('base')
})

test('forms follow the schemas, to call and to configure', async () => {
  const { host, page, visit, shows, press } = await opened()
  const properties = {
    text: { type: 'string' },
    count: { type: 'integer' },
    flag: { type: 'boolean' },
    size: { enum: ['small', 2] },
    data: { type: 'string', format: 'binary' },
    inner: { type: 'object', properties: { list: { type: 'array' } } },
    unused: { type: 'string' },
  }
  const capabilities = [{ id: 'shop.echo', input: { type: 'object', required: ['text'], properties } }, 'shop.config']
  const config = { type: 'object', properties: { keep: { type: 'integer', minimum: 1 } } }
  await host.load(probeFolder('shop', { capabilities, config }), { config: { keep: 5, other: 'stays' } })
  await visit('plugins/shop')
  await press('Call')
  await shows('invalid-input', 'output')
  await page.getByLabel('text').fill('two\nlines')
  await page.getByLabel('count').fill('9007199254740993')
  await page.getByLabel('flag').selectOption({ label: 'false' })
  await page.getByLabel('size').selectOption({ label: '2' })
  await page.getByLabel('data').setInputFiles({ name: 'a', mimeType: 'text/plain', buffer: Buffer.of(1, 2) })
  await page.getByLabel('list').fill('[1')
  expect(await page.locator('textarea:invalid').count()).toBe(1)
  await page.getByLabel('list').fill('[1]')
  await press('Call')
  await shows(/^ok/, 'output')
  expect(JSON.parse(await page.innerText('output pre'))).toEqual({
    ...{ text: 'two\nlines', count: { $int: '9007199254740993' }, flag: false, size: 2 },
    ...{ data: { $bytes: 'AQI=' }, inner: { list: [1] } },
  })

  for (const [keep, words] of [
    ['0', /keep.*1/],
    ['7', 'version 2'],
  ]) {
    await page.getByLabel('keep').fill(keep)
    await press('Save')
    await shows(words, keep === '0' ? '[role=alert]' : 'main')
  }
  expect(await host.call('shop.config')).toEqual({ keep: 7, other: 'stays' })
})

test('calls reach the charts, and a trace is a waterfall of calls, services and deliveries', async () => {
  const { host, page, shows, follow } = await opened()
  await host.load(probeFolder('base', { emits: ['base.done'] }))
  await host.load(probeFolder('shop', { uses: ['base.call'] }), { grant: 'all' })
  await host.load(probeFolder('ear', { listens: ['base.done'] }), { grant: 'all' })
  const traceId = 'a'.repeat(32)
  await host.call(
    'shop.call',
    { capability: 'base.call', input: { capability: 'timer.sleep', input: { ms: 200 } } },
    { traceId },
  )
  await host.call('base.emit', { topic: 'base.done' }, { traceId })
  await host.tryCall('base.panic')
  await shows(/peak (?!0\/)[\d.]+\/s.*peak [\d.]+ m?s.*peak [\d.]+ [KM]iB/s, '.columns')
  await follow('Traces')
  await shows(/base.panic.*trap.*shop.call/s)
  await follow('shop.call')
  await shows(/shop.call.*ms\s+[1-9][\d,]+\s+ok.*base.call.*timer.sleep.*base.emit.*ear on base.done/s)
  const boxes = (what) =>
    page.locator(what).evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()))
  const [outer, , sleep, emit] = await boxes('.bar')
  expect(outer.width).toBeGreaterThanOrEqual(sleep.width)
  expect(emit.left).toBeGreaterThan(sleep.right - 1)
  const indents = (await boxes('td:first-child span')).map(({ left }, _, [first]) =>
    Math.round((left - first.left) / 15),
  )
  expect(indents).toEqual([0, 1, 2, 0, 0])
})

test('HTML from a plugin stays text on every page', async () => {
  const { host, page, visit, shows, press, follow } = await opened({ host: { record: true } })
  await expect(host.load(probeFolder('shop', { name: HTML }))).rejects.toMatchObject({ code: 'invalid-plugin' })
  const input = { type: 'object', properties: { [HTML]: { type: 'string', description: HTML } } }
  const capabilities = [{ id: 'shop.echo', description: HTML, input }, 'shop.call', 'shop.fail']
  await host.load(probeFolder('shop', { description: HTML, capabilities }))
  await host.call('shop.call', { capability: 'log.write', input: { message: HTML } })
  await host.call('shop.call', { capability: 'kv.get', input: { key: HTML } })
  await host.call('shop.call', { capability: HTML })
  const { fault } = await host.tryCall('shop.fail', { code: 'no', message: HTML })
  await host.journal.flush()
  const showsAsText = async (within) => {
    await shows('<img src=x onerror=', within)
    expect(await page.locator('main img, main script, #made').count()).toBe(0)
  }
  for (const place of ['plugins', 'events', `traces/${fault.traceId}`, 'plugins/shop']) {
    await visit(place)
    await showsAsText()
  }
  await page.getByLabel(HTML).fill(HTML)
  await press('Call')
  await showsAsText('output')
  await follow('Denials')
  await shows(/shop\s+kv\s/)
  await follow('Journals')
  await page.locator('main a').click()
  await showsAsText()
})

test('even a mistake in the page could not make markup from text', async () => {
  const { server } = await serving()
  const page = await browser.newPage()
  onTestFinished(() => page.close())
  await page.goto(`${server.url}/console/`)
  await expect(page.evaluate(() => document.body.insertAdjacentHTML('beforeend', '<b>'))).rejects.toThrow('TrustedHTML')
})

test('events come live, and no flood hides a denial or fills the memory', async () => {
  const { host, page, visit, shows, ask } = await opened()
  await host.load(probeFolder('shop'))
  await host.call('shop.call', { capability: 'kv.get', input: { key: 'a' } })
  await visit('events')
  await shows('plugin.denied')
  const payload = { text: 'x'.repeat(1e6), list: Array(1e5).fill([]) }
  for (let count = 0; count < 1000; count++) host.emit('flood.came', payload)
  host.emit('order.placed', { id: 7 })
  await page.getByLabel('Filter').fill('ORDER')
  await shows(/Details\s+\S+( [AP]M)?\s+order.placed\s+host\s+\{"id":7\}\s*$/)
  expect(JSON.stringify(await ask('GET', '/console/api/events')).length).toBeLessThan(1e6)
  await visit('denials')
  await shows(/shop\s+kv\s/)
})

test('a journal is read page by page, up to any damage', async () => {
  const { host, page, visit, shows, press, follow, ask } = await opened({
    host: { record: join(tempFolder(), 'my run.jsonl') },
  })
  await host.load(`${ROOT}plugins/markdown`)
  for (let count = 1; count <= 40; count++) await host.call('markdown.render', { text: `line ${count}` })
  await host.journal.flush()
  appendFileSync(host.journal.file, 'not JSON\n')
  await visit('journals')
  await follow('my run.jsonl')
  await page.getByText('{"text":"line 1"}').click()
  await shows('"type": "enter"')
  await press('Later')
  await shows(/line 40.*is damaged/s)
  expect((await ask('GET', '/console/api/journals/other.jsonl'))[0]).toBe(404)
  expect((await ask('GET', '/console/api/journals/my run.jsonl?from=x'))[0]).toBe(400)
})

test('a session is shown step by step', async () => {
  const { host, visit, shows, follow } = await opened()
  const session = new Sessions(sessionsIn(host.dataDir)).create(tempFolder())
  const usage = { input: 10, output: 5, cached: 0 }
  for (const entry of [
    { type: 'user', text: `Add up ${HTML}`, at: 0 },
    { type: 'step', step: 1, at: 0 },
    { type: 'reply', text: '', calls: [{ id: 'a', name: 'add', arguments: '[1,2]' }], usage },
    { type: 'result', call: 'a', ok: true, text: 'three', ms: 1 },
    { type: 'step', step: 2, at: 0 },
    { type: 'reply', text: 'It is 3.', calls: [], usage },
    { type: 'end', reason: 'done', at: 0 },
  ])
    session.write(entry)
  await session.close()
  await visit('sessions')
  await shows(/done\s+Add up <img.*\s2\s+30\s/s)
  await follow(session.id)
  await shows(/Step 1.*Add up <img.*add \[1,2\].*three.*Step 2.*It is 3/s)
})

test('it works by keyboard alone, in the dark and in a narrow window', async () => {
  const { host, page, shows, visit } = await opened({}, { colorScheme: 'dark', viewport: { width: 360, height: 640 } })
  await host.load(`${ROOT}plugins/markdown`)
  const tabTo = async (target) => {
    await target.waitFor()
    for (let presses = 0; presses < 30; presses++) {
      await page.keyboard.press('Tab')
      if (await target.evaluate((one) => one === document.activeElement)) return
    }
    throw new Error(`Tab does not reach ${target}`)
  }
  await tabTo(page.getByRole('link', { name: 'markdown' }))
  await page.keyboard.press('Enter')
  await tabTo(page.getByLabel(/^text/))
  await page.keyboard.type('# Hi')
  await tabTo(page.getByRole('button', { name: 'Call' }))
  await page.keyboard.press('Enter')
  await shows('<h1>Hi</h1>', 'output')
  for (const place of ['plugins/markdown', 'plugins', 'events', 'traces']) {
    await visit(place)
    await page.locator('table').waitFor()
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  }
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)).toMatch(/^rgb\(\d\d,/)
})
