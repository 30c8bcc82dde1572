import * as v from 'valibot'
import type { Kernel } from '../kernel/kernel.ts'
import { shape } from '../wire/shape.ts'

export function serveContext({ registry, context }: Kernel): void {
  const section = v.string()
  const reading = {
    effects: 'read',
    input: shape(v.object({ section })),
    needs: (input: { section: string }): string[] => [`context:read:${input.section}`],
  } as const

  registry.serve('context.get', { ...reading, run: ({ section }) => context.get(section) })
  registry.serve('context.history', { ...reading, run: ({ section }) => context.history(section) })
  registry.serve<{ section: string; value: unknown; ifVersion?: number | null }>('context.set', {
    effects: 'write',
    input: shape(v.object({ section, value: v.unknown(), ifVersion: v.nullish(v.number()) })),
    needs: ({ section }) => [`context:write:${section}`],
    run: ({ section, value, ifVersion }, by) => ({
      version: context.set(section, value, { ifVersion: ifVersion ?? undefined, by }),
    }),
  })
}
