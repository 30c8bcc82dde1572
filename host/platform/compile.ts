import { setFlagsFromString } from 'node:v8'
import type { Code, Prepared } from '../sandbox/code.ts'
import { Fault } from '../wire/fault.ts'
import { cached, sha256 } from './cache.ts'

/** `(global i32 (i32.add (i32.const 0) (i32.const 0)))`, as the TypeScript engine's modules have it. */
const EXTENDED_CONSTANT = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 6, 9, 1, 127, 0, 65, 0, 65, 0, 106, 11)

/** Held weakly, so that code lives as long as a plugin has it. */
const compiled = new Map<string, Promise<Code> | WeakRef<Code>>()
const forget = new FinalizationRegistry<string>((hash) => {
  const known = compiled.get(hash)
  if (known instanceof WeakRef && !known.deref()) compiled.delete(hash)
})

/** The metered form of a binary. `file` names it in a fault. */
export async function preparedOf(bytes: Uint8Array, file: string, hash: string = sha256(bytes)): Promise<Prepared> {
  // Node 20 has them behind a flag, and later versions complain of that flag.
  if (!WebAssembly.validate(EXTENDED_CONSTANT)) setFlagsFromString('--experimental-wasm-extended-const')
  const prepare = async (): Promise<Prepared> => (await import('./preparation.ts')).offThread('prepare', bytes)
  return cached('code', hash, prepare).catch((error) => Promise.reject(invalid(file, error)))
}

/** Each is told of every binary that is loaded. Only a journal wants to keep one. */
export const binaryListeners = new Set<(code: Code, bytes: Uint8Array) => void>()

/** The compiled form of a binary, which every plugin with the same bytes shares. */
export async function codeOf(bytes: Uint8Array, file: string): Promise<Code> {
  const code = await sharedCodeOf(bytes, file)
  for (const listener of binaryListeners) listener(code, bytes)
  return code
}

async function sharedCodeOf(bytes: Uint8Array, file: string): Promise<Code> {
  const hash = sha256(bytes)
  const known = compiled.get(hash)
  const shared = known instanceof WeakRef ? known.deref() : known
  if (shared) return shared
  const compiling = compile(bytes, file, hash)
  compiled.set(hash, compiling)
  try {
    const code = await compiling
    compiled.set(hash, new WeakRef(code))
    forget.register(code, hash)
    return code
  } catch (error) {
    compiled.delete(hash)
    throw error
  }
}

async function compile(bytes: Uint8Array, file: string, hash: string): Promise<Code> {
  const { blueprint, modules } = await preparedOf(bytes, file, hash)
  try {
    return {
      hash,
      blueprint,
      modules: await Promise.all(modules.map((one) => WebAssembly.compile(one as BufferSource))),
    }
  } catch (error) {
    throw invalid(file, error)
  }
}

function invalid(file: string, error: unknown): Fault {
  const { message, details } = Fault.from(error)
  return new Fault('invalid-plugin', `${file}: ${message}`, { details })
}
