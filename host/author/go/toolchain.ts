import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Fault } from '../../wire/fault.ts'
import { runTool, shipped, type Tool } from '../tools.ts'

/** The first release with `go:wasmexport`. */
const OLDEST_MINOR = 24

const GO: Tool = { command: 'go', install: `Install Go 1.${OLDEST_MINOR} or later from https://go.dev/dl.` }

const FLAGS = [
  '-buildmode=c-shared',
  // A panic then names files by their modules, and the binary is the same wherever it is built.
  '-trimpath',
  '-buildvcs=false',
  // The SDK links to the runtime's page allocator and to the generator behind math/rand.
  '-ldflags=-checklinkname=0',
]

/** Compiles a main package to a core module. */
export async function compile(dir: string): Promise<Uint8Array> {
  const scratch = await mkdtemp(join(tmpdir(), 'mortise-go-'))
  const output = join(scratch, 'core.wasm')
  try {
    const env = { GOOS: 'wasip1', GOARCH: 'wasm', CGO_ENABLED: '0' }
    await runTool(GO, ['build', ...FLAGS, '-o', output, '.'], { cwd: dir, env })
    return await readFile(output)
  } catch (error) {
    throw await explain(Fault.from(error), dir)
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

/** The adapter from WASI preview 1, which is all that Go speaks, to WASI 0.2. */
export function readAdapter(): Promise<Uint8Array> {
  return readFile(shipped('dist', 'wasi_snapshot_preview1.reactor.wasm'))
}

/** Go's own words for these do not name the remedy. */
async function explain(fault: Fault, dir: string): Promise<Fault> {
  const say = (message: string): Fault => new Fault('invalid-plugin', message, { cause: fault })
  if (/(replacement directory|reading) \S*node_modules.mortise.sdk-go/.test(fault.message)) {
    return say(`The Go SDK comes with the project's npm packages. In ${dir}, run: npm install`)
  }
  if (fault.message.includes('function main is undeclared')) {
    return say(`A Go plugin needs a main function, though it is never run. In ${dir}, add: func main() {}`)
  }
  const version = await runTool(GO, ['version'], { cwd: dir }).catch(() => '')
  const minor = Number(/\bgo1\.(\d+)/.exec(version)?.[1])
  return minor < OLDEST_MINOR ? say(`Go 1.${minor} is too old to build a plugin. ${GO.install}`) : fault
}
