// How the functions of a binary that knows nothing of Mortise are named as capabilities.
import { isServiceId } from '../../kernel/manifest.ts'
import { Fault } from '../../wire/fault.ts'
import { suggest } from '../../wire/nearest.ts'
import { clip } from '../../wire/problem.ts'

/** With a plugin's name in front and a number behind, this many characters still make an id. */
const MAX_LENGTH = 120

/** Any names, as the words of an id. */
export function idOf(...names: string[]): string {
  const words = names.filter(Boolean).map((name) => name.slice(0, MAX_LENGTH).replace(/[^\w-]+/g, '_'))
  return words.join('.').slice(0, MAX_LENGTH).replace(/\.$/, '') || '_'
}

/** `ops` for `docs:calc/ops@1.0.0`, and `user` for `extism:host/user`. */
export function shortName(interfaceName: string): string {
  const [name] = interfaceName.slice(interfaceName.lastIndexOf('#') + 1).split('@', 1)
  return name.slice(name.lastIndexOf('/') + 1)
}

/** The capability that meets an import. It is never a service, whose names a binary could share by chance. */
export function importId(interfaceName: string, name: string): string {
  const id = idOf(shortName(interfaceName), name)
  return isServiceId(id) ? `imports.${id}` : id
}

/** Functions by their ids, in order. Where two would have the same, the later gets a number. */
export function byId<T>(functions: T[], idFor: (func: T) => string): Map<string, T> {
  const found = new Map<string, T>()
  for (const [index, func] of functions.entries()) {
    let id = idFor(func)
    while (found.has(id)) id += `-${index + 1}`
    found.set(id, func)
  }
  return found
}

/** The function behind a capability, whose id is the function's, with or without a namespace in front. */
export function finder<T>(functions: Map<string, T>): (capability: string) => T | undefined {
  const known = new Map<string, T | undefined>()
  return (capability) => {
    const func = known.get(capability)
    if (func !== undefined) return func
    known.set(capability, functions.get(capability.slice(capability.indexOf('.') + 1)) ?? functions.get(capability))
    return known.get(capability)
  }
}

export function notExported(capability: string, ids: Iterable<string>): Fault {
  const hint = suggest(capability.slice(capability.indexOf('.') + 1), [...ids])
  return new Fault('not-found', `The manifest has ${clip(capability, 200)}, which the binary does not export.${hint}`)
}
