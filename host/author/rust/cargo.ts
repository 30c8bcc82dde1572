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

/** The getrandom crate takes its backend from a flag, which no crate can set for it. */
const HOST_RANDOM = `--config=target.${TARGET}.rustflags=['--cfg=getrandom_backend="custom"']`

/** Failures that Cargo words at length, and without the remedy that works here. */
const ADVICE: [symptom: RegExp, advice: (dir: string) => string][] = [
  [/target may not be installed/, (): string => `This Rust cannot compile to WebAssembly yet. Run: ${ADD_TARGET}`],
  [
    /failed to read `.*node_modules.mortise.sdk-rust/,
    (dir): string => `The Rust SDK comes with the project's npm packages. In ${dir}, run: npm install`,
  ],
  [
    /-unknown-unknown .*not supported by default.*getrandom/,
    (): string =>
      'A crate needs random numbers. In Cargo.toml, add features = ["getrandom"] to the mortise dependency.',
  ],
]

/** One line of `--message-format=json`. */
interface Message {
  reason: string
  filenames: string[]
}

/** One package in `cargo metadata`. */
interface Crate {
  manifest_path: string
  dependencies: { name: string; features: string[] }[]
  metadata: { mortise?: { 'stack-size'?: number } } | null
}

/** Compiles a crate, and returns the path of its core module. Cargo says where that is, wherever its target folder. */
export async function compile(dir: string): Promise<string> {
  const crate = await describeCrate(dir)
  const random = crate.dependencies.some(({ name, features }) => name === 'mortise' && features.includes('getrandom'))
  const output = await cargo(dir, [
    ...['rustc', '--lib', '--release', '--quiet', `--target=${TARGET}`, '--message-format=json-render-diagnostics'],
    ...(random ? [HOST_RANDOM] : []),
    ...['--', `-Clink-arg=-zstack-size=${stackBytes(crate)}`],
  ])
  // A crate is finished after all that it depends on. What a procedural macro prints is in the output too.
  const module = output
    .split('\n')
    .filter((line) => line.startsWith('{"reason":'))
    .map((line): Message => JSON.parse(line))
    .findLast(({ reason }) => reason === 'compiler-artifact')
    ?.filenames.find((file) => file.endsWith('.wasm'))
  if (module) return module
  throw new Fault(
    'invalid-plugin',
    `${dir} compiles to no Wasm. In Cargo.toml, add crate-type = ["cdylib"] under [lib].`,
  )
}

async function describeCrate(dir: string): Promise<Crate> {
  const file = await realpath(join(dir, 'Cargo.toml'))
  const { packages } = JSON.parse(await cargo(dir, ['metadata', '--no-deps', '--format-version=1']))
  for (const crate of packages as Crate[]) if ((await realpath(crate.manifest_path)) === file) return crate
  throw new Fault('invalid-plugin', `${file} has no [package]. Put the manifest beside the plugin's own Cargo.toml.`)
}

function stackBytes({ metadata }: Crate): number {
  const bytes = metadata?.mortise?.['stack-size'] ?? DEFAULT_STACK_BYTES
  if (Number.isInteger(bytes) && bytes > 0 && bytes % 16 === 0) return bytes
  throw new Fault('invalid-plugin', 'stack-size in Cargo.toml is a number of bytes that 16 divides, such as 1_048_576.')
}

function cargo(dir: string, args: string[]): Promise<string> {
  return runTool(CARGO, args, { cwd: dir }).catch((fault: Fault) => {
    const [, advice] = ADVICE.find(([symptom]) => symptom.test(fault.message)) ?? []
    throw advice ? new Fault('invalid-plugin', advice(dir), { cause: fault }) : fault
  })
}
