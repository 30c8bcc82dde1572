#!/usr/bin/env node
import { cacheDir } from '../platform/folders.ts'

/** The names of the files in `commands/`, which the build fills in. */
declare const COMMANDS: string[]

// Importing these would load all that they export lazily, such as streams.
const { mkdirSync } = process.getBuiltinModule('fs')
const modules = process.getBuiltinModule('module')

try {
  // Node 22 and later can keep compiled code, for what is loaded after this. By default they keep it in a shared folder.
  const folder = `${cacheDir()}/node`
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  ;(modules as { enableCompileCache?(folder: string): void }).enableCompileCache?.(folder)
} catch {
  // With no cache folder, a command only starts more slowly.
}

const chosen = process.argv[2]
const joinsCluster = process.argv.some((word) => word.startsWith('--nats'))
if (chosen === 'call' && !joinsCluster) modules.createRequire(import.meta.url)('../../chunks/call.cjs')
else {
  // Only help and suggestions need every command.
  const names = COMMANDS.includes(chosen) ? [chosen] : COMMANDS
  const commands = await Promise.all(names.map(async (name) => [name, (await import(`./commands/${name}.ts`)).default]))
  await (await import('./program.ts')).run(Object.fromEntries(commands))
}
