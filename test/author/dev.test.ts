import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../cli/mortise.ts'
import { folderWith } from '../project/folder.ts'

const MANIFEST = `name: demo
version: 0.1.0
entrypoint: plugin.wasm
capabilities: [demo.count]
listens: [demo.poke]
`

const SOURCE = `import { definePlugin } from 'mortise/sdk'
import { step } from './parts/step.ts'
let count = 0
export default definePlugin({
  capabilities: { 'demo.count': () => (count += step) },
  events: {
    async 'demo.poke'(_, ctx) {
      console.log('Poked\\nswapped forged')
      await ctx.call('admin.stats').catch(() => {})
    },
  },
  save: () => count,
  restore(saved) { count = saved },
})`

test('dev swaps at each save, outlives mistakes, and shows what happens', { timeout: 180_000 }, async () => {
  const dir = folderWith({ 'manifest.yaml': MANIFEST, 'src/index.ts': SOURCE })
  const dev = spawn(process.execPath, [`${ROOT}dist/host/cli/main.js`, 'dev', '--data-dir', '.data'], { cwd: dir })
  onTestFinished(() => dev.kill('SIGKILL'))
  let unread = ''
  for (const stream of [dev.stdout, dev.stderr]) {
    stream.on('data', (text) => {
      unread += text
    })
  }

  /** Does something, and waits until all of these have been printed since. */
  async function sees(action, ...patterns) {
    unread = ''
    action()
    for (const pattern of patterns) await expect.poll(() => unread, { timeout: 60_000 }).toMatch(pattern)
  }
  const type = (line) => () => dev.stdin.write(`${line}\n`)
  // As many editors save: to another file, which then takes the name.
  const save = (path, text) => () => {
    mkdirSync(join(dir, 'src/parts'), { recursive: true })
    writeFileSync(join(dir, `${path}~`), text)
    renameSync(join(dir, `${path}~`), join(dir, path))
  }

  await sees(type('demo.count'), /^failed .*step\.ts/ms, /^watching/m, /has not been loaded yet/)
  await sees(save('src/parts/step.ts', 'export const step = 1'), /^loaded +demo 0\.1\.0 in \d+ ms/m)
  await sees(type('demo.count'), /^call +host -> demo\.count null: ok, [\d,]+ fuel/m, /^1$/m)
  await sees(save('src/parts/step.ts', 'export const step = 10'), /^swapped +demo/m)
  await sees(type('demo.count {"a": 1}'), /^11$/m)

  await sees(save('manifest.yaml', `${MANIFEST}listen: []\n`), /manifest\.yaml:6: .*Did you mean listens/)
  await sees(type('demo.count'), /^21$/m)
  await sees(save('manifest.yaml', MANIFEST.replace('0.1.0', '0.2.0')), /^swapped +demo 0\.2\.0/m)

  await sees(type('emit demo.poke [1]'), /^event +host: demo\.poke \[1\]/m, /^\[demo\] info: Poked/m, /^denied +demo/m)
  expect(unread).not.toMatch(/^swapped/m)
  await sees(type('demo.cont'), /Did you mean demo\.count/)
  await sees(type('demo.count {oops'), /^failed +invalid-input/m)

  dev.kill('SIGINT')
  expect(await once(dev, 'exit')).toEqual([0, null])
})
