import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { ROOT, tempFolder } from '../support/host.ts'

const run = promisify(execFile)
const node = (version) => join(ROOT, `.toolchains/node${version}/bin/node`)

/** The `js` blocks of these pages are one program each, and a comment after a `console.log` is what that prints. */
const PAGES = [
  'README.md',
  'docs/embedding.md',
  'docs/applications.md',
  'docs/services.md',
  'docs/server.md',
  'docs/extism.md',
  'docs/wit.md',
]

test.each(PAGES.flatMap((page) => [20, 26].map((version) => [page, version])))(
  '%s runs on Node %i',
  async (page, version) => {
    const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```js\n(.*?)^```/gms)
    const source = [...blocks].map(([, code]) => code).join('\n')
    const promised = [...source.matchAll(/console\.log\(.*\) \/\/ (.*)$/gm)].map(([, line]) => line)
    const cwd = tempFolder()
    mkdirSync(join(cwd, 'node_modules'))
    symlinkSync(ROOT, join(cwd, 'node_modules/mortise'))
    for (const folder of ['plugins', 'test']) symlinkSync(join(ROOT, folder), join(cwd, folder))
    writeFileSync(join(cwd, 'example.mjs'), source)
    const { stdout, stderr } = await run(node(version), ['example.mjs'], {
      cwd,
      env: { ...process.env, FORCE_COLOR: '0' },
    })
    expect(promised).not.toHaveLength(0)
    expect([stdout.split('\n').filter(Boolean), stderr]).toEqual([promised, ''])
  },
)

test('the demo shows every language, a denial and the runaways being stopped', async () => {
  const { stdout } = await run(node(20), ['examples/demo.js'], { cwd: ROOT })
  const shown = [
    '<h1>Embedding</h1>',
    '"./meter"',
    '{"result":1000}',
    '"source":"stranger"',
    'which has not been granted',
    'out-of-fuel: ',
    'out-of-memory: ',
    '{"result":42}',
  ]
  for (const text of shown) expect(stdout).toContain(text)
})
