import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const MANIFEST = 'name: demo\nversion: 1.0.0\nentrypoint: plugin.wasm\n'

const scratch = mkdtempSync(join(tmpdir(), 'mortise-ts-'))
mkdirSync(join(scratch, 'node_modules'))
symlinkSync(ROOT, join(scratch, 'node_modules/mortise'))
symlinkSync(join(ROOT, 'node_modules/vitest'), join(scratch, 'node_modules/vitest'))

export function removeProjects(): void {
  rmSync(scratch, { recursive: true })
}

/** A folder with these files, from which `mortise` can be imported. */
export function project(files: Record<string, string>): string {
  const dir = mkdtempSync(join(scratch, 'project-'))
  for (const [file, text] of Object.entries({ 'manifest.yaml': MANIFEST, ...files })) {
    mkdirSync(dirname(join(dir, file)), { recursive: true })
    writeFileSync(join(dir, file), text)
  }
  return dir
}

/** Runs a script of this checkout, and rejects with all that it printed if it fails. */
export async function run(script: string, args: string[], cwd?: string): Promise<void> {
  await promisify(execFile)(process.execPath, [join(ROOT, script), ...args], { cwd }).catch(({ stdout, stderr }) => {
    throw new Error(stdout + stderr)
  })
}

export async function build(files: Record<string, string>): Promise<string> {
  const dir = project(files)
  await run('dist/host/cli/main.js', ['build', dir])
  return dir
}
