import type { Catalog } from './catalog.ts'
import type { Roster } from './roster.ts'
import type { Listed } from './types.ts'

/** Takes out of the cluster the plugins that have been taken out of this node's project. */
export class Retirement {
  readonly #catalog: Catalog
  readonly #roster: Roster
  #unlisted: string[] = []
  #file: string | undefined

  constructor(catalog: Catalog, roster: Roster) {
    this.#catalog = catalog
    this.#roster = roster
  }

  /** Only what is missing now counts, since a plugin that is listed later is one that this node's file is too old for. */
  async begin({ file, plugins }: Listed): Promise<void> {
    for (const name of plugins) await this.#catalog.noteProject(name, file)
    this.#file = file
    this.#unlisted = [...this.#catalog.projects.keys()].filter((name) => !plugins.includes(name))
  }

  /** Gives the names of those that it has removed. Each stays for as long as some node may still have it listed. */
  async proceed(): Promise<string[]> {
    this.#unlisted = this.#unlisted.filter((name) => this.#catalog.projects.get(name) === this.#file)
    const wanted = this.#unlisted.length ? await this.#roster.loaded() : undefined
    const removed = wanted ? this.#unlisted.filter((name) => !wanted.has(name)) : []
    for (const name of removed) await this.#catalog.publish(name, undefined)
    return removed
  }
}
