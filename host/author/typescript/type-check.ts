import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { resolvePackage, runTool } from '../tools.ts'

/** Runs the compiler's checks, in a project that has a tsconfig.json. The bundler only strips types. */
export async function typeCheck(dir: string): Promise<void> {
  if (!existsSync(join(dir, 'tsconfig.json'))) return
  const tsc = join(dirname(resolvePackage('typescript/package.json', dir)), 'bin', 'tsc')
  const node = { command: process.execPath, install: 'Install Node.' }
  await runTool(node, [tsc, '--noEmit', '--pretty', 'false'], { cwd: dir }).catch((fault: Error) => {
    fault.message = fault.message.replace(node.command, 'tsc')
    throw fault
  })
}
