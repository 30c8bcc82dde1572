// Guests of each kind that call every function of the host, with arguments from the proper to the absurd.
import type { PluginHandle } from '../../../kernel/handle.ts'
import type { Instances } from '../../../kernel/manifest.ts'
import type { Random } from '../../random.ts'
import { insist, insistOnClear } from '../breach.ts'
import type { Case, Lab } from '../lab.ts'
import { holdsCanary } from './canary.ts'
import { ComponentCalls } from './component-calls.ts'
import { componentPuppet, GIFTS } from './component-puppet.ts'
import { Estate } from './estate.ts'
import { EXTISM_IMPORTS, extismPuppet, writeExtismCalls } from './extism-puppet.ts'
import type { CoreImport } from './puppet.ts'
import { AT, Script } from './script.ts'
import { Targets } from './targets.ts'

const KINDS = ['plugin', 'plugin', 'component', 'extism'] as const
const INSTANCES: Instances[] = ['single', 'single', 'single', 'single', 'pool', 'per-call']
const LIMITS = { fuel: 5e7, memory: 8 * 2 ** 20 }
/** A guest may sleep for ever. A call that is only slow because the machine is busy ends the same way, which is no finding. */
const TIMEOUT_MS = 200
const MAX_SCRIPTS = 30

type Kind = (typeof KINDS)[number]

async function puppetOf(kind: Kind, lab: Lab): Promise<{ binary: Uint8Array; imports: CoreImport[] }> {
  const made =
    kind === 'extism' ? { binary: await extismPuppet(), imports: EXTISM_IMPORTS } : await componentPuppet(kind)
  for (const func of made.imports) lab.reached[callsOf(func)] ??= 0
  return made
}

const callsOf = ({ module, name }: CoreImport): string => `calls of ${module}#${name}`

export const callsCase: Case = async (random, lab) => {
  const estate = await lab.once(Estate.open)
  const [kind, instances] = [random.pick(KINDS), random.pick(INSTANCES)]
  const { binary, imports } = await lab.once(() => puppetOf(kind, lab), kind)
  const capabilities = ['run', ...(kind === 'component' ? Object.keys(GIFTS) : [])].map((id) => `wild.${id}`)
  const key = `${kind}-${instances}`
  const folder = lab.once(() => estate.plugin(key, binary, { instances, capabilities }), key)
  const targets = new Targets(random, estate.folders.root, estate.ports)
  const calls = kind === 'extism' ? undefined : new ComponentCalls(imports, random, targets)
  const wildness = random.pick([0, 0, 0.01, 0.03, 0.2])
  const inputOf = ({ bytes }: Script): unknown => (kind === 'component' ? { script: bytes } : bytes)

  async function perform(wild: PluginHandle, id: string, script: Script): Promise<unknown> {
    const outcome = await wild.tryCall(`wild.${id}`, inputOf(script), { limits: { timeout: TIMEOUT_MS } })
    if (!outcome.ok) insistOnClear(outcome.fault)
    lab.note(`scripts that ended in ${outcome.ok ? 'a value' : outcome.fault.code}`)
    insist(!holdsCanary(outcome.ok ? outcome.value : outcome.fault.toJSON()), 'The guest has seen a canary.')
    insist(
      outcome.usage.memory <= LIMITS.memory,
      `The guest has ${outcome.usage.memory} bytes of memory, past its limit.`,
    )
    return outcome.ok ? outcome.value : undefined
  }

  const refusal = await estate.visit(folder, random, LIMITS, async (wild) => {
    for (let left = 1 + random.below(MAX_SCRIPTS); left > 0; left--) {
      const script = new Script(random, wildness)
      for (const func of calls?.write(script) ?? writeExtismCalls(script, targets)) lab.note(callsOf(func))
      const shown = await perform(wild, 'run', script)
      if (!shown) break
      calls?.read(shown as Uint8Array)
    }
    if (kind === 'component' && random.chance(0.3)) await perform(wild, random.pick(Object.keys(GIFTS)), tangle(random))
    const after = await wild.tryCall('wild.run', inputOf(new Script(random, 0)))
    insist(after.ok, `The guest's next call failed: ${after.ok || after.fault.message}`)
  })
  insist(!refusal, `A valid guest was refused: ${refusal?.message}`)
}

/** Data in which lists point at each other, so that a little memory stands for a vast value. */
function tangle(random: Random): Script {
  const script = new Script(random, 0)
  const [length, noise] = [random.size(1000), random.pick([0, 0.01, 0.3])]
  for (let at = AT.data; at < AT.junk; at += 4) {
    script.bytes.writeUInt32LE(random.chance(noise) ? random.size(2 ** 32 - 2) : at % 8 ? length : AT.data, at)
  }
  return script
}
