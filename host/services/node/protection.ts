import { accessSync, constants } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import type { Package } from '../../kernel/driver.ts'
import type { Directory } from '../../kernel/plugins/directory.ts'
import { isWithin, realPath, walk } from './paths.ts'

/** What holds secrets, grants or other plugins' data, in whichever folder it lies. */
const HIDDEN_NAME = /^(\.env(rc|\..*)|.*\.env|mortise\.(ya?ml|lock)|\.mortise)$/

/**
 * The paths that a mount keeps from plugins, for a program that is to see no more than they do.
 *
 * @example
 * const { hidden, readOnly } = host.protectedPaths('/home/ada/project')
 */
export interface ProtectedPaths {
  hidden: string[]
  readOnly: string[]
}

/** Some file systems take all these spellings for one. Where they do not, a look-alike is protected too. */
const fold = (path: string): string =>
  path
    .normalize('NFKC')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .toLowerCase()

const partsOf = (path: string): string[] => path.split(sep).map((part) => part.replace(/[. ]+$|:.*/, ''))

/** Where a path really is, and each link on the way there: whoever could replace one could redirect the path. */
function spellingsOf(given: string): string[] {
  const path = resolve(given)
  const spellings = new Set([path])
  for (let head = path; head !== dirname(head); head = dirname(head)) {
    try {
      if (head === path) spellings.add(realPath(path))
      spellings.add(join(realPath(dirname(head)), basename(head), relative(head, path)))
    } catch {
      // What the host cannot reach, no mount can.
    }
  }
  return [...spellings].map(fold)
}

/** What no mount shows, and what none lets be written, even when it contains them. */
export class Protection {
  readonly #given: string[]
  readonly #plugins: Directory
  readonly #folders = new WeakMap<Package, string[]>()
  #spellings: string[] | undefined

  constructor(hidden: string[], plugins: Directory) {
    this.#given = hidden.map((path) => resolve(path))
    this.#plugins = plugins
  }

  hides(root: string, path: string): boolean {
    const folded = fold(path)
    const inside = partsOf(fold(path.slice(root.length)))
    return inside.some((name) => HIDDEN_NAME.test(name)) || this.#hidden.some((other) => isWithin(other, folded))
  }

  /** Whether a path is read-only, as a function that is quick to ask about many. */
  freezing(): (path: string) => boolean {
    const folders = new Set(this.#pluginFolders())
    return (path): boolean => {
      let folder = fold(path)
      if (partsOf(folder).includes('.git')) return true
      while (!folders.has(folder) && folder !== dirname(folder)) folder = dirname(folder)
      return folders.has(folder)
    }
  }

  /** Whether something protected lies under a path, or would if it were there. */
  leadsToProtected(path: string): boolean {
    const folded = fold(path)
    return [...this.#hidden, ...this.#pluginFolders()].some((other) => isWithin(folded, other))
  }

  /** The topmost of those that exist now. A hidden path may lie inside a read-only one. */
  survey(folder: string): ProtectedPaths {
    const root = realPath(resolve(folder))
    const isFrozen = this.freezing()
    const found: ProtectedPaths = { hidden: [], readOnly: [] }
    const enter = (inner: string): boolean => {
      if (this.hides(root, inner)) return false
      try {
        accessSync(inner, constants.R_OK)
        return true
      } catch {
        // Nobody can say what is in it.
        found.hidden.push(inner)
        return false
      }
    }
    for (const path of walk(root, enter)) {
      if (this.hides(root, path)) found.hidden.push(path)
      else if (isFrozen(path) && (path === root || !isFrozen(dirname(path)))) found.readOnly.push(path)
    }
    return found
  }

  get #hidden(): string[] {
    this.#spellings ??= this.#given.flatMap(spellingsOf)
    return this.#spellings
  }

  #pluginFolders(): string[] {
    return [...this.#plugins].flatMap(({ release: { package: source } }) => {
      const spellings = this.#folders.get(source) ?? (source.path ? spellingsOf(source.path) : [])
      this.#folders.set(source, spellings)
      return spellings
    })
  }
}
