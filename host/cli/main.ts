#!/usr/bin/env node
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import envPaths from 'env-paths'

// Node 22 and later can keep compiled code, for what is loaded after this. By default they keep it in a shared folder.
const { enableCompileCache } = process.getBuiltinModule('module') as { enableCompileCache?(folder: string): void }
try {
  const folder = join(envPaths('mortise', { suffix: '' }).cache, 'node')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  enableCompileCache?.(folder)
} catch {
  // With no cache folder, a command only starts more slowly.
}

await import('./program.ts')
