// A whole `mortise call` with a warm cache, against starting Node and doing nothing.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { measure, printTable } from './measure.ts'

const folder = mkdtempSync(join(tmpdir(), 'mortise-'))
const project = join(folder, 'mortise.yaml')
const plugins = ['markdown', 'grep'].map((name) => ({ name, path: resolve('plugins', name) }))
writeFileSync(project, JSON.stringify({ plugins }))

const node = (...args: string[]): unknown => execFileSync(process.execPath, args)
const call = (...args: string[]): unknown =>
  node('dist/host/cli/main.js', 'call', ...args, 'markdown.render', '{"text": "# Hi"}', '--data-dir', folder)

try {
  const { peer, path, name } = await measure({
    peer: () => node('-e', '0'),
    path: () => call('plugins/markdown'),
    name: () => call('--project', project, 'markdown'),
  })
  const against = { peer, kind: 'cost', floor: 4, target: 2.5 } as const
  printTable(`A warm mortise call against node -e 0, on Node ${process.versions.node}`, [
    { name: 'a plugin by its path', ours: path, ...against },
    { name: 'a plugin of a project', ours: name, ...against },
  ])
} finally {
  rmSync(folder, { recursive: true })
}
