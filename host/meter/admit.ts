import { NAMESPACE } from './contract.ts'
import { MeterError, refuse } from './error.ts'
import { HEADER } from './format.ts'
import type { Outline } from './outline.ts'
import type { Feature } from './survey.ts'

/** Exceptions live on the host's heap, outside the memory limit, so each is small and only the stack holds many. */
const MAX_EXCEPTION_VALUES = 32

/** One function saves them all, and it must stay within the size that engines accept. */
const MAX_GLOBALS = 100_000

const ONE_FUNCTION = [1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0]

/** The sections of a smallest module with each feature. */
const PROBES: Record<Feature, number[]> = {
  'tail calls': [...ONE_FUNCTION, 10, 6, 1, 4, 0, 0x12, 0, 0x0b],
  'multiple memories': [5, 5, 2, 0, 0, 0, 0],
  'extended constants': [6, 9, 1, 0x7f, 0, 0x41, 0, 0x41, 0, 0x6a, 0x0b],
  'constants that read its own globals': [6, 11, 2, 0x7f, 0, 0x41, 0, 0x0b, 0x7f, 0, 0x23, 0, 0x0b],
  'exceptions with try_table': [...ONE_FUNCTION, 10, 8, 1, 6, 0, 0x1f, 0x40, 0, 0x0b, 0x0b],
}

/** Throws unless the module is valid on this engine, and stays clear of the meter and within its reach. */
export function admit(outline: Outline, features: Set<Feature>): void {
  const { bytes, imports, exports, tables, tags, globals } = outline
  // An invalid module could name an index that only exists once the meter has added its own.
  if (!WebAssembly.validate(bytes as BufferSource)) throw whyInvalid(bytes, features)
  const reserved = (name: string): boolean => name.startsWith(NAMESPACE)
  if (
    imports.some(({ module, name }) => reserved(module) || reserved(name)) ||
    exports.some(({ name }) => reserved(name))
  ) {
    throw new MeterError(
      `The module is already metered, or uses a name that starts with ${NAMESPACE}. Use the original.`,
    )
  }
  if (tables.some(({ element }) => element === 'exnref')) refuse('a table of exceptions')
  if (tags.some(({ params }) => params.includes('exnref'))) refuse('an exception that holds another')
  if (tags.some(({ params }) => params.length > MAX_EXCEPTION_VALUES)) {
    refuse(`an exception of more than ${MAX_EXCEPTION_VALUES} values`)
  }
  if (globals.length > MAX_GLOBALS) refuse(`more than ${MAX_GLOBALS} globals`)
}

function whyInvalid(bytes: Uint8Array, features: Set<Feature>): MeterError {
  const lacking = [...features].find((name) => !WebAssembly.validate(Uint8Array.of(...HEADER, ...PROBES[name])))
  if (lacking) {
    return new MeterError(
      `The module uses ${lacking}, which this engine lacks. Use a newer one, or build without that.`,
    )
  }
  let reason = 'the engine refuses it'
  try {
    // Only compiling tells the reason.
    new WebAssembly.Module(bytes as BufferSource)
  } catch (error) {
    if (error instanceof Error) reason = error.message.replace(/^WebAssembly\.Module\(\): /, '')
  }
  return new MeterError(`The module is not valid: ${reason}. Build it again.`)
}
