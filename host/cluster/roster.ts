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
  readonly #since = Date.now()

  constructor(link: Link, presence: Presence, name: string) {
    this.#link = link
    this.#presence = presence
    this.#name = name
  }

  /** `catchUp` brings this node into line with the catalog. */
  answer(catchUp: () => Promise<void>): void {
    const link = this.#link
    const on = (question: string, answer: () => Promise<unknown>): unknown =>
      link.listen(link.subject(`node.${link.id}.${question}`), async ({ reply }) => {
        if (reply?.startsWith('_INBOX.')) link.publish(reply, bytesOf(await answer()))
      })
    on('status', async () => this.#status())
    on('catch-up', catchUp)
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
  async roll(): Promise<void> {
    const link = this.#link
    for (const id of await this.#presence.nodes()) {
      if (id !== link.id) await this.#ask(id, 'catch-up', link.lease).catch(() => {})
    }
  }

  async #ask(id: string, question: string, timeout: number): Promise<unknown> {
    const { data } = await this.#link.nats.request(this.#link.subject(`node.${id}.${question}`), '', { timeout })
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
