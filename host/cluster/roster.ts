import * as v from 'valibot'
import { statsOf } from '../kernel/plugins/stats.ts'
import { decode } from '../wire/codec.ts'
import type { Link } from './link.ts'
import { AMOUNT, bytesOf, checked, NAME, TEXT } from './messages.ts'
import type { Presence } from './presence.ts'
import type { ClusterNode } from './types.ts'

const STATUS = v.object({
  name: TEXT,
  since: v.pipe(AMOUNT, v.maxValue(8e15)),
  plugins: v.array(v.object({ name: NAME, version: TEXT, state: NAME })),
})
const STATUS_MS = 2000

/** What one node asks of each of the others. */
export class Roster {
  readonly #link: Link
  readonly #presence: Presence
  readonly #name: string
  readonly #loaded: () => string[]
  readonly #since = Date.now()

  constructor(link: Link, presence: Presence, name: string, loaded: () => string[]) {
    this.#link = link
    this.#presence = presence
    this.#name = name
    this.#loaded = loaded
  }

  /** `catchUp` brings this node into line with the catalog, and erases what it keeps for a plugin that was `purged`. */
  answer(catchUp: (purged?: string) => Promise<void>): void {
    const link = this.#link
    const on = (question: string, answer: (about: string) => unknown): unknown =>
      link.listen(link.subject(`node.${link.id}.${question}`), async (message) => {
        if (message.reply?.startsWith('_INBOX.')) link.publish(message.reply, bytesOf(await answer(message.string())))
      })
    on('status', () => this.#status())
    on('loaded', this.#loaded)
    on('catch-up', (purged) => catchUp(purged ? checked(NAME, purged) : undefined))
  }

  /** The plugins that any node has loaded itself, or nothing if one does not say. */
  async loaded(): Promise<Set<string> | undefined> {
    const ask = async (id: string): Promise<string[]> =>
      id === this.#link.id ? this.#loaded() : checked(v.array(NAME), await this.#ask(id, 'loaded', STATUS_MS))
    return Promise.all((await this.#presence.nodes()).map(ask)).then(
      (names) => new Set(names.flat()),
      () => undefined,
    )
  }

  async nodes(): Promise<ClusterNode[]> {
    const describe = async (id: string): Promise<ClusterNode> => {
      const self = id === this.#link.id
      return { id, self, ...(self ? this.#status() : checked(STATUS, await this.#ask(id, 'status', STATUS_MS))) }
    }
    const answers = await Promise.allSettled((await this.#presence.nodes()).map(describe))
    return answers.flatMap((one) => (one.status === 'fulfilled' ? one.value : [])).sort((a, b) => a.since - b.since)
  }

  /** Has the nodes follow a change one after another. One that does not answer follows it when it next looks. */
  async roll(purged?: string): Promise<void> {
    const link = this.#link
    for (const id of await this.#presence.nodes()) {
      if (id !== link.id) await this.#ask(id, 'catch-up', link.lease, purged).catch(() => {})
    }
  }

  async #ask(id: string, question: string, timeout: number, about = ''): Promise<unknown> {
    const { data } = await this.#link.nats.request(this.#link.subject(`node.${id}.${question}`), about, { timeout })
    return decode(data, 'input')
  }

  #status(): v.InferOutput<typeof STATUS> {
    const plugins = Array.from(this.#link.kernel.plugins, statsOf)
    return {
      name: this.#name,
      since: this.#since,
      plugins: plugins.map(({ name, version, state }) => ({ name, version, state })),
    }
  }
}
