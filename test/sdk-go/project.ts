import { type SpawnSyncReturns, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { onTestFinished } from 'vitest'

/** A cold cache has Go compile its standard library first. */
export const SLOW = { timeout: 300_000 }

export function run(command: string, args: string[], cwd: string, env = {}): SpawnSyncReturns<string> {
  return spawnSync(command, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8' })
}

export function mortise(args: string[], cwd: string, env = {}): SpawnSyncReturns<string> {
  return run(process.execPath, [resolve('dist/host/cli/main.js'), ...args], cwd, env)
}

/** What `mortise new` makes, with some files replaced and, as after npm install, this package linked in. */
export function goProject(files: Record<string, string> = {}, { name = 'tally', installed = true } = {}): string {
  const parent = mkdtempSync(join(tmpdir(), 'mortise-go-test-'))
  onTestFinished(() => rmSync(parent, { recursive: true }))
  const { status, stderr } = mortise(['new', name, '--lang', 'go', '--no-install'], parent)
  if (status !== 0) throw new Error(stderr)
  const dir = join(parent, name)
  for (const [file, text] of Object.entries(files)) writeFileSync(join(dir, file), text)
  if (installed) {
    mkdirSync(join(dir, 'node_modules'))
    symlinkSync(resolve('.'), join(dir, 'node_modules', 'mortise'), 'junction')
  }
  return dir
}
