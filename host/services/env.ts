import * as v from 'valibot'
import type { Kernel } from '../kernel/kernel.ts'
import { shape } from '../wire/shape.ts'

export type Variables = Readonly<Record<string, string | undefined>>

/** The value in the first of these that has one. A plugin chooses the name, so nothing inherited counts. */
export function lookUp(name: string, ...sources: (Variables | undefined)[]): string | undefined {
  return sources.find((source) => source && Object.hasOwn(source, name) && source[name] !== undefined)?.[name]
}

export function serveEnv({ registry }: Kernel, variables: Variables): void {
  registry.serve<{ name: string }>('env.get', {
    effects: 'read',
    input: shape(v.object({ name: v.string() })),
    needs: ({ name }) => [`env:${name}`],
    run: ({ name }, { from }) => lookUp(name, from.options.env, variables) ?? null,
  })

  registry.serve('env.list', {
    effects: 'read',
    run(_, { from }): Variables {
      const names = from.grants.granted.flatMap((words) => (words.startsWith('env:') ? words.slice(4) : []))
      const open = names.filter((name) => from.allows(`env:${name}`))
      const entries = open.map((name) => [name, lookUp(name, from.options.env, variables)])
      return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
    },
  })
}
