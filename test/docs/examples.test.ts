import { execFile } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { ownNats } from '../cluster/nodes.ts'
import { exampleOf } from '../support/examples.ts'
import { nodeOf, ROOT, tempFolder } from '../support/host.ts'

const run = promisify(execFile)

const PAGES = [
  'README.md',
  'docs/embedding.md',
  'docs/applications.md',
  'docs/services.md',
  'docs/server.md',
  'docs/extism.md',
  'docs/wit.md',
  'docs/cluster.md',
]

test.each(PAGES.flatMap((page) => [20, 26].map((version) => [page, version])))(
  '%s runs on Node %i',
  async (page, version) => {
    const { source, printed } = exampleOf(page)
    const cwd = tempFolder()
    mkdirSync(join(cwd, 'node_modules'))
    symlinkSync(ROOT, join(cwd, 'node_modules/mortise'))
    for (const folder of ['plugins', 'test']) symlinkSync(join(ROOT, folder), join(cwd, folder))
    writeFileSync(join(cwd, 'example.mjs'), source)
    const { stdout, stderr } = await run(nodeOf(version), ['example.mjs'], {
      cwd,
      env: {
        ...process.env,
        FORCE_COLOR: '0',
        ...(source.includes('NATS_URL') && { NATS_URL: (await ownNats()).url }),
      },
    })
    expect(printed).not.toHaveLength(0)
    expect([stdout.split('\n').filter(Boolean), stderr]).toEqual([printed, ''])
  },
)

test('the demo shows every language, a denial and the runaways being stopped', async () => {
  const { stdout } = await run(nodeOf(20), ['examples/demo.js'], { cwd: ROOT })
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
