import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { Fault } from '../../wire/fault.ts'
import { runTool, type Tool } from '../tools.ts'

const TARGET = 'wasm32-unknown-unknown'
const ADD_TARGET = `rustup target add ${TARGET}`

const CARGO: Tool = { command: 'cargo', install: `Install Rust from https://rustup.rs, then run: ${ADD_TARGET}` }

/**
 * The stack lies in the plugin's memory, which `per-call` copies back for every call. Rust's own default of 1 MiB would
 * be most of that. This is what a thread gets from musl, and `stack-size` under `[package.metadata.mortise]` changes it.
 */
const DEFAULT_STACK_BYTES = 128 * 1024

/** One line of `--message-format=json`. */
interface Message {
  reason: string
  filenames: string[]
}

interface Workspace {
  packages: { manifest_path: string; metadata: { mortise?: { 'stack-size'?: number } } | null }[]
}

/** Compiles a crate, and returns the path of its core module. Cargo says where that is, wherever its target folder. */
export async function compile(dir: string): Promise<string> {
  const build = ['rustc', '--lib', '--release', '--quiet', `--target=${TARGET}`]
  const stack = `-Clink-arg=-zstack-size=${await stackBytes(dir)}`
  const output = await cargo([...build, '--message-format=json-render-diagnostics', '--', stack], dir)
  // A crate is finished after all that it depends on. What a procedural macro prints is in the output too.
  const crate = output
    .split('\n')
    .filter((line) => line.startsWith('{"reason":'))
    .map((line): Message => JSON.parse(line))
    .findLast(({ reason }) => reason === 'compiler-artifact')
  const module = crate?.filenames.find((file) => file.endsWith('.wasm'))
  if (module) return module
  throw new Fault(
    'invalid-plugin',
    `${dir} compiles to no Wasm. In Cargo.toml, add crate-type = ["cdylib"] under [lib].`,
  )
}

async function stackBytes(dir: string): Promise<number> {
  const { packages }: Workspace = JSON.parse(await cargo(['metadata', '--no-deps', '--format-version=1'], dir))
  const file = await realpath(join(dir, 'Cargo.toml'))
  const bytes =
    packages.find(({ manifest_path }) => manifest_path === file)?.metadata?.mortise?.['stack-size'] ??
    DEFAULT_STACK_BYTES
  if (Number.isInteger(bytes) && bytes > 0 && bytes % 16 === 0) return bytes
  throw new Fault('invalid-plugin', 'stack-size in Cargo.toml is a number of bytes that 16 divides, such as 1_048_576.')
}

function cargo(args: string[], dir: string): Promise<string> {
  return runTool(CARGO, args, { cwd: dir }).catch((fault: Fault) => {
    throw explain(fault, dir)
  })
}

/** Cargo's own words for these two are long, and do not lead with the remedy. */
function explain(fault: Fault, dir: string): Fault {
  const say = (message: string): Fault => new Fault('invalid-plugin', message, { cause: fault })
  if (fault.message.includes('target may not be installed')) {
    return say(`This Rust cannot compile to WebAssembly yet. Run: ${ADD_TARGET}`)
  }
  if (/failed to read `.*node_modules.mortise.sdk-rust/.test(fault.message)) {
    return say(`The Rust SDK comes with the project's npm packages. In ${dir}, run: npm install`)
  }
  return fault
}
