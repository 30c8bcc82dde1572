// Random programs that are mostly control flow, since that is where fuel can be miscounted.
import type { Random } from '../../random.ts'

const FUNCTIONS = 6

/** The instruction that catches. An engine takes one of the two in a module. */
export type Exceptions = 'try' | 'try_table'

/** What a branch to an open block carries, and whether it goes backwards. */
type Label = 'block' | 'value' | 'loop'

/**
 * The text of a module whose `run(seed)` always ends. With `exceptions` it also throws and catches, fills memory and
 * may trap.
 */
export function controlFlow(choices: Random, exceptions?: Exceptions): string {
  const below = (bound: number): number => choices.below(bound)
  const pick = <T>(items: T[]): T => choices.pick(items)
  const step = '(global.set $state (i32.add (i32.mul (global.get $state) (i32.const 69069)) (i32.const 1)))'
  const random = (): string => `${step} (i32.shr_u (global.get $state) (i32.const 29))`
  // Some conditions are short, so that little has run before a branch whose sides differ much.
  const condition = (): string => pick([`(i32.const ${below(2)})`, 'local.get 0', `${random()} (i32.const 4) i32.lt_u`])
  const allowed =
    '(global.set $turns (i32.sub (global.get $turns) (i32.const 1))) (i32.gt_s (global.get $turns) (i32.const 0))'

  const statements = (labels: Label[]): string =>
    Array.from({ length: below(4) + 1 }, () => statement(labels)).join('\n')
  const statement = (labels: Label[]): string => {
    const inside = (...more: Label[]): string => statements([...more, ...labels])
    const depths = (label: Label): number[] => labels.flatMap((each, depth) => (each === label ? [depth] : []))
    const out = (): number => pick(depths('block'))
    const callee = below(FUNCTIONS)
    const plain = [
      (): string => 'nop '.repeat(pick([0, 1, 5, 30, 100, 500])),
      (): string => `${condition()} br_if ${out()}`,
      (): string => `${condition()} if ${pick([`br ${out() + 1}`, 'return'])} end`,
      (): string => `${random()} local.set 0`,
      (): string => `${condition()} call $leaf${below(2)}`,
      (): string => `${allowed} if ${condition()} ${pick(['call', 'call', 'return_call'])} $f${callee} end`,
      (): string => `${allowed} if ${condition()} (i32.const ${below(2)}) call_indirect (param i32) end`,
      ...depths('loop').map((depth) => (): string => `${allowed} br_if ${depth}`),
      ...depths('value').map((depth) => (): string => `(i32.const 7) ${condition()} br_if ${depth} drop`),
    ]
    const nested = [
      (): string => `block ${inside('block')} end`,
      (): string => `block (result i32) ${inside('value')} (i32.const 1) end drop`,
      (): string => `loop ${inside('loop')} ${allowed} br_if 0 end`,
      (): string => `${condition()} if ${inside('block')} end`,
      (): string => `${condition()} if ${inside('block')} else ${inside('block')} end`,
      (): string =>
        `block block block ${random()} br_table 0 1 2 ${out() + 3} 1 end ${inside('block', 'block')} end ${inside('block')} end`,
    ]
    const exceptional = [
      (): string =>
        exceptions === 'try'
          ? `try ${inside('block')} ${pick(['catch $tag', 'catch_all'])} ${inside('block')} ${pick(['', 'rethrow 0'])} end`
          : `try_table (catch_all ${out()}) ${inside('block')} end`,
      (): string => `${condition()} if throw $tag end`,
      (): string => `${random()} i32.eqz if ${pick(['unreachable', '(drop (i32.load (i32.const -1)))'])} end`,
      (): string => `(memory.fill (i32.const 0) (global.get $state) (i32.const ${below(99)}))`,
    ]
    return pick(labels.length > 4 ? plain : [...plain, ...nested, ...nested, ...(exceptions ? exceptional : [])])()
  }

  const functions = Array.from(
    { length: FUNCTIONS },
    (_, index) => `(func $f${index} (param i32) ${statements(['block'])})`,
  )
  return `(module (memory (export "memory") 1) (tag $tag) (table funcref (elem $f0 $leaf1))
    (global $state (export "state") (mut i32) (i32.const 0)) (global $turns (mut i32) (i32.const 0))
    (func $leaf0 (param i32) local.get 0 if ${'nop '.repeat(below(60))} end) (func $leaf1 (param i32) nop)
    ${functions.join('\n')}
    (func (export "run") (param i32)
      (global.set $state (local.get 0)) (global.set $turns (i32.const 200)) (call $f${below(FUNCTIONS)} (local.get 0))))`
}
