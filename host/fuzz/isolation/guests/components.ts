// Guests that are built for one case: known runaways, and components that abuse the canonical ABI.
import { prepare } from '../../../sandbox/prepare.ts'
import type { Random } from '../../random.ts'
import { insist, insistOnClear, unlessRefused } from '../breach.ts'
import type { Case } from '../lab.ts'
import { mutate } from '../parsers/mutate.ts'
import { type GuestParts, guest } from './assemble.ts'
import { Estate } from './estate.ts'
import { RUNAWAY_LIMITS, RUNAWAYS } from './runaways.ts'

const WORDS = [0, 1, 2, 3, 7, 1024, 1152, 65_532, 65_535, 65_536, 2 ** 24, 2 ** 31 - 1, -(2 ** 31), -4, -1]
const LIMITS = { fuel: 5e6, memory: 2 ** 22 }
const MAX_MUTATIONS = 200

export const runawayCase: Case = async (random, lab) => {
  const estate = await lab.once(Estate.open)
  const runaway = random.pick(RUNAWAYS)
  const [name, parts, code] = runaway
  const folder = await lab.once(
    async () => estate.plugin(`runaway-${RUNAWAYS.indexOf(runaway)}`, await guest(parts)),
    runaway,
  )
  // With no limit on its fuel, only the clock can end it.
  const byTime = code === 'out-of-fuel' && random.chance(0.5)
  const refusal = await estate.visit(folder, random, RUNAWAY_LIMITS, async (wild) => {
    const outcome = await wild.tryCall('wild.run', true, { limits: byTime ? { fuel: 'none', timeout: 20 } : {} })
    const ending = outcome.ok ? 'a value' : outcome.fault.code
    insist(
      ending === code || (byTime && ending === 'timeout'),
      `The guest with ${name} ended in ${ending}, not in ${code}.`,
    )
    insist((await wild.call('wild.run', 1).catch(String)) === 1, `After ${name}, the next call failed.`)
  })
  insist(
    !refusal || /this engine lacks/.test(refusal.message),
    `The guest with ${name} was refused: ${refusal?.message}`,
  )
}

export const abiCase: Case = async (random, lab) => {
  const estate = await lab.once(Estate.open)
  const original = await guest(abuser(random))
  const isMutant = random.chance(0.3)
  const isPerCall = !isMutant && random.chance(0.5)
  const binary = isMutant ? await validMutant(original, random) : original
  const folder = estate.plugin('abuser', binary, { instances: isPerCall ? 'per-call' : 'single' })
  await estate.visit(folder, random, LIMITS, async (wild) => {
    const endings = new Set<string>()
    for (let left = 3; left > 0; left--) {
      const outcome = await wild.tryCall('wild.run', 'a'.repeat(40))
      if (!outcome.ok) insistOnClear(outcome.fault)
      insist(
        outcome.usage.memory <= LIMITS.memory,
        `The guest has ${outcome.usage.memory} bytes of memory, past its limit.`,
      )
      endings.add(outcome.ok ? 'a value' : outcome.fault.code)
    }
    insist(
      !isPerCall || endings.size === 1,
      `The same call to a per-call guest ended in ${[...endings].join(' and in ')}.`,
    )
  })
}

/** It names no service that takes a path or a URL, so its pointers may lead anywhere in its memory. */
function abuser(random: Random): GuestParts {
  const word = (): string => `(i32.const ${random.chance(0.6) ? random.pick(WORDS) : random.size(70_000)})`
  const mischief = (): string =>
    random.oneOf(
      () => `(drop (memory.grow (i32.const ${random.size(100)})))`,
      () => `(drop (table.grow (ref.null func) ${word()}))`,
      () => `(i32.store (i32.const ${1024 + 4 * random.below(24)}) ${word()})`,
      () => `(global.set $heap ${word()})`,
      () =>
        `(drop (call $${random.pick(['call', 'begin'])} (text "neighbour.echo") (i32.const ${random.below(2)}) ${word()} ${word()}))`,
      () =>
        `(drop (call $${random.pick(['call', 'begin', 'emit', 'dispatch'])} (text "${random.pick(['neighbour.echo', 'wild.run'])}") (json "[1]")))`,
      () => `(drop (call $next)) (call $cancel ${word()})`,
    )
  const some = (chance: number): string =>
    random.chance(chance) ? random.list(1 + random.below(3), mischief).join(' ') : ''
  const result = random.oneOf(
    () => '',
    () => `(return ${word()})`,
    () => `(return (call $ok (i32.const ${random.below(3)}) ${word()} ${word()}))`,
    () => `(return (call $fault ${random.list(4, word).join(' ')}))`,
    () => `(return (call $call (text "neighbour.echo") (input)))`,
  )
  const armed = (body: string): string => `(if (global.get $calls) (then ${body}))`
  return {
    declarations: '(global $calls (mut i32) (i32.const 0)) (table 1 funcref)',
    // What one call leaves behind changes how the next one ends, which a per-call guest must never show.
    invoke: `${armed('(return (call $fault (text "again") (text "again")))')} (global.set $calls (i32.const 1)) ${some(0.7)} ${result}`,
    realloc: armed(`${some(0.3)} ${random.chance(0.3) ? `(return ${word()})` : ''}`),
    postReturn: armed(some(0.2)),
    lifecycle: some(0.1),
    start: random.chance(0.1) ? some(1) : undefined,
  }
}

async function validMutant(original: Uint8Array, random: Random): Promise<Uint8Array> {
  for (let left = MAX_MUTATIONS; left > 0; left--) {
    const mutant = mutate(original, random)
    if (await unlessRefused(() => prepare(mutant))) return mutant
  }
  return original
}
