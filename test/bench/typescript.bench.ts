// How long the author of a TypeScript plugin waits after saving. languages.bench.ts times the calls.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { project, ROOT, removeProjects, run } from '../sdk-ts/project.ts'
import { median, printTable } from './measure.ts'

const SAVES = 7
const MORTISE = 'dist/host/cli/main.js'

const dir = join(project({}), 'greeter')
await run(MORTISE, ['new', dir, '--lang', 'ts'])
const dev = spawn(process.execPath, [join(ROOT, MORTISE), 'dev', dir, '--data-dir', join(dir, '.mortise')])
const ended = once(dev, 'close')
const lines = createInterface(dev.stderr)[Symbol.asyncIterator]()

async function shown(word: string): Promise<void> {
  for (;;) {
    const { value: line, done } = await lines.next()
    if (done || line.includes('failed')) throw new Error(`mortise dev did not show "${word}": ${line ?? 'it ended'}`)
    if (line.includes(word)) return
  }
}

try {
  await shown('watching')
  const times = []
  for (let save = 0; save < SAVES; save++) {
    // New code each time, in this run and the next, so that no cache has it.
    const source = `import { definePlugin } from 'mortise/sdk'
      export default definePlugin({ capabilities: { 'greeter.greet': () => ({ greeting: '${Date.now()}' }) } })`
    const start = performance.now()
    writeFileSync(join(dir, 'src/index.ts'), source)
    await shown('swapped')
    times.push((performance.now() - start) * 1000)
  }
  printTable('mortise dev on a new TypeScript project, against one second', [
    { name: 'from a save to the swap', ours: median(times), peer: 1e6, kind: 'cost', floor: 3, target: 1 },
  ])
} finally {
  dev.kill()
  await ended
  removeProjects()
}
