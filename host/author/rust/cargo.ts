import { Fault } from '../../wire/fault.ts'
import { runTool, type Tool } from '../tools.ts'

const TARGET = 'wasm32-unknown-unknown'
const ADD_TARGET = `rustup target add ${TARGET}`

const CARGO: Tool = { command: 'cargo', install: `Install Rust from https://rustup.rs, then run: ${ADD_TARGET}` }

/** One line of `--message-format=json`. */
interface Message {
  reason: string
  filenames: string[]
}

/** Compiles a crate, and returns the path of its core module. Cargo says where that is, wherever its target folder. */
export async function compile(dir: string): Promise<string> {
  const args = [
    'build',
    '--lib',
    '--release',
    '--quiet',
    '--target',
    TARGET,
    '--message-format=json-render-diagnostics',
  ]
  const output = await runTool(CARGO, args, { cwd: dir }).catch((fault: Fault) => {
    throw explain(fault, dir)
  })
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
