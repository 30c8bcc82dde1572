import * as v from 'valibot'
import type { Kernel } from '../kernel/kernel.ts'
import { statsOf } from '../kernel/plugins/stats.ts'
import { Fault } from '../wire/fault.ts'
import { shape } from '../wire/shape.ts'

export function serveAdmin({ registry, plugins }: Kernel): void {
  registry.serve('admin.stats', { effects: 'read', needs: () => ['admin:read'], run: () => [...plugins].map(statsOf) })

  registry.serve<{ plugin: string }>('admin.restart', {
    effects: 'write',
    input: shape(v.object({ plugin: v.string() })),
    needs: () => ['admin:restart'],
    waits: true,
    run(input, call): Promise<void> {
      const plugin = plugins.require(input.plugin)
      if (plugin.accepting || plugin.state === 'failed') return plugin.lifecycle.restart(call)
      throw new Fault('unavailable', `${plugin.name} has been stopped, and only its operator can start it.`)
    },
  })
}
