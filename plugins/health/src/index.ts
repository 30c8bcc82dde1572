import { type Context, definePlugin, type Fault, type PluginStats } from 'mortise/sdk'
import type { CheckOutput } from './manifest.d.ts'

type Seen = Pick<PluginStats, 'calls' | 'faults'> & { strikes: number }

/** Each plugin at the last check. */
let seen = new Map<string, Seen>()

function isFailing(now: PluginStats, before: Seen | undefined, { config }: Context): boolean {
  const calls = now.calls - (before?.calls ?? 0)
  const faults = now.faults - (before?.faults ?? 0)
  return now.healthy === false || (calls >= config.minCalls && faults / calls >= config.faultRate)
}

async function check(ctx: Context): Promise<CheckOutput> {
  const report: CheckOutput = { failing: [], restarted: [] }
  const self = ctx.info().plugin
  const last = seen
  seen = new Map()
  for (const stats of await ctx.admin.stats()) {
    const { name, state, calls, faults } = stats
    // What the operator has stopped stays stopped.
    const failing = name !== self && ['started', 'failed'].includes(state) && isFailing(stats, last.get(name), ctx)
    const strikes = failing ? (last.get(name)?.strikes ?? 0) + 1 : 0
    const due = strikes >= ctx.config.strikes
    seen.set(name, { calls, faults, strikes: due ? 0 : strikes })
    if (failing) report.failing.push(name)
    if (due && (await restart(name, ctx))) report.restarted.push(name)
  }
  return report
}

async function restart(plugin: string, ctx: Context): Promise<boolean> {
  try {
    await ctx.admin.restart(plugin)
  } catch (fault) {
    ctx.log.error(`${plugin} could not be restarted: ${(fault as Fault).message}`)
    return false
  }
  ctx.emit('health.restarted', { plugin })
  return true
}

export default definePlugin({
  capabilities: { 'health.check': (_, ctx) => check(ctx) },
  events: { 'timer.check': (_, ctx) => check(ctx) },
  start: (ctx) => ctx.timer.start('check', ctx.config.everyMs),
  configure: ({ everyMs }, ctx) => ctx.timer.start('check', everyMs),
  save: () => [...seen],
  restore(state: [string, Seen][]) {
    seen = new Map(state)
  },
})
