import { nearest } from '../../wire/nearest.ts'
import type { Kernel } from '../kernel.ts'
import { matches } from '../pattern.ts'
import type { Plugin } from './plugin.ts'

const STEPS = 'registered loaded initialized started stopped unloaded failed crashed swapped configured denied'
const HOST_TOPICS = [...`${STEPS} healthy unhealthy`.split(' ').map((step) => `plugin.${step}`), 'log.written']

/** Warns of listeners and hooks that will never run: those with no grant, and topics that look mistyped. */
export function hintAtSilence(kernel: Kernel, plugins: Plugin[]): void {
  const listening = plugins.map(({ release }) => release).filter(({ trusted }) => !trusted)
  let emitted: string[] | undefined
  for (const { name, manifest, grants } of listening) {
    const declared = [
      ...manifest.listens.map((topic) => `listen:${topic}`),
      ...manifest.hooks.map((id) => `hook:${id}`),
    ]
    for (const need of declared) {
      const partly = grants.granted.some((grant) => matches(need, grant))
      if (!partly && !grants.allows(need)) kernel.warn(name, grants.denial(need).message)
    }
    for (const topic of manifest.listens) {
      emitted ??= [
        ...new Set([...HOST_TOPICS, ...[...kernel.plugins].flatMap(({ release }) => release.manifest.emits)]),
      ]
      if (emitted.some((other) => matches(other, topic) || matches(topic, other))) continue
      const [near] = nearest(topic, emitted, 1)
      if (near) kernel.warn(name, `It listens to ${topic}, which no plugin emits. Did you mean ${near}?`)
    }
  }
}
