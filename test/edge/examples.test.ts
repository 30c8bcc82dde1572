import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { launchBrowser } from '../support/browser.ts'
import {
  appFrom,
  BUN,
  buildWithVite,
  buildWithWrangler,
  DENO,
  MORTISE,
  ROOT,
  run,
  serveFolder,
  startWorkerd,
} from './runtimes.ts'

/** A copy of an example, after its own `npm run bundle`. */
async function bundled(example: string): Promise<string> {
  const folder = appFrom(`examples/${example}`)
  onTestFinished(() => rmSync(folder, { recursive: true }))
  mkdirSync(join(folder, 'node_modules/.bin'))
  symlinkSync(MORTISE, join(folder, 'node_modules/.bin/mortise'))
  await run(['npm', 'run', '--no-update-notifier', 'bundle'], folder)
  return folder
}

async function workerIn(folder: string) {
  expect((await buildWithWrangler(folder)).stderr).toBe('')
  const { origin, close } = await startWorkerd(folder)
  onTestFinished(() => void close())
  return async (path: string, init?: RequestInit) => {
    const response = await fetch(origin + path, init)
    return [response.status, await response.text()]
  }
}

test("the Worker passes requests through a customer's plugin, and outlives its loop", async () => {
  const ask = await workerIn(await bundled('worker'))
  for (const [path, ...answer] of [
    ['/acme/old/shop', 200, 'The origin was asked for /acme/new/shop\n'],
    ['/acme/private', 403, 'Acme keeps this to itself.\n'],
    ['/acme/loop', 502, 'The plugin failed: out-of-fuel\n'],
    ['/acme/', 200, 'The origin was asked for /acme/\n'],
    ['/constructor/', 404, 'There is no such customer.\n'],
  ] as const) {
    expect(await ask(path)).toEqual(answer)
  }
}, 120_000)

test('the page answers typing while its plugin spins, under a policy with no unsafe-eval', async () => {
  const folder = await bundled('page')
  expect(await buildWithVite(folder)).toEqual([])
  const [server, browser] = [await serveFolder(join(folder, 'dist')), await launchBrowser()]
  onTestFinished(async () => void (await Promise.all([browser.close(), server.close()])))
  const page = await browser.newPage()
  const problems = []
  page.on('pageerror', (error) => problems.push(error))
  page.on('console', (message) => /security policy/i.test(message.text()) && problems.push(message.text()))

  await page.goto(server.origin)
  await page.getByText('3 words').waitFor()
  await page.getByText('Start it').click()
  await page.locator('#text').fill('two words')
  await page.getByText('2 words').waitFor()
  expect(await page.locator('#ending').textContent()).toBe('spinning')
  await page.getByText('Stop it').click()
  await page.getByText('cancelled').waitFor()
  expect(problems).toEqual([])
}, 120_000)

test('the programs of docs/edge.md run', async () => {
  const manual = readFileSync(join(ROOT, 'docs/edge.md'), 'utf8')
  const [script, worker] = Array.from(manual.matchAll(/^```js\n(.*?)^```/gms), ([, code]) => code)
  const folder = appFrom('test/edge/app')
  onTestFinished(() => rmSync(folder, { recursive: true }))
  await run([process.execPath, MORTISE, 'bundle', join(ROOT, 'plugins/markdown'), '--out', 'bundle'], folder)

  writeFileSync(join(folder, 'script.js'), script)
  const promised = Array.from(script.matchAll(/console\.log\(.*\) \/\/ (.*)$/gm), ([, line]) => line)
  for (const command of [[...DENO, '--allow-read'], BUN]) {
    expect((await run([...command, 'script.js'], folder)).stdout.split('\n').filter(Boolean)).toEqual(promised)
  }

  writeFileSync(join(folder, 'worker.js'), worker)
  const settings = { ...JSON.parse(/^```json\n(.*?)^```/ms.exec(manual)[1]), vars: { MORTISE_TOKEN: 'sesame' } }
  writeFileSync(join(folder, 'wrangler.json'), JSON.stringify(settings))
  const ask = await workerIn(folder)
  const call = (token) =>
    ask('/call/markdown.render', {
      method: 'POST',
      headers: { authorization: `Bearer ${token}` },
      body: '{"text":"# Hi"}',
    })
  expect(await call('sesame')).toEqual([200, expect.stringContaining('<h1>Hi</h1>')])
  expect(await call('wrong')).toEqual([401, expect.stringContaining('denied')])
})
