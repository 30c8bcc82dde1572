import { type Context, definePlugin, Fault } from 'mortise/sdk'

interface Asked {
  finish: 'stop' | 'tools' | 'length' | 'filtered'
  calls: { id: string }[]
}

/** Shares of the model's window. The rest is room for the next reply and its results. */
const COMPACT_AT = 0.8
const KEEP = 0.16

const SUMMARISE =
  'The conversation so far is about to be replaced by your summary of it. Write that summary, and call no tool. ' +
  "Keep the user's requests and constraints in their own words, what was decided, each file that was changed, " +
  'what failed and why, and what is left to do.'

const GO_ON = 'Your reply was cut off at its length limit. Go on from where it stopped.'

const TOO_LONG =
  'Your last calls returned more than fits in your window. Go on with the task, and ask for less at a time.'

const compact = (window: number, ctx: Context): Promise<{ dropped: number }> =>
  ctx.call('session.compact', { keep: Math.floor(window * KEEP), instructions: SUMMARISE })

const isFull = (error: unknown): boolean =>
  ((error as Fault).details as { code?: string } | undefined)?.code === 'window-full'

/** The count of tokens is an estimate and the window a setting, so the model may be full before the loop knows. */
async function ask(tokens: number, ctx: Context): Promise<Asked> {
  try {
    return await ctx.call<Asked>('session.ask')
  } catch (error) {
    if (!isFull(error) || !(await compact(tokens, ctx)).dropped) throw error
    return ctx.call<Asked>('session.ask')
  }
}

/** What follows a reply that calls no tool. */
async function conclude(finish: Asked['finish'] | undefined, ctx: Context): Promise<{ done: boolean }> {
  if (finish === 'filtered') throw new Fault('filtered', "The model's provider withheld its reply.")
  if (finish === 'length') await ctx.call('session.say', { text: GO_ON })
  return { done: finish !== 'length' }
}

export default definePlugin({
  capabilities: {
    async 'agent.step'({ last, finish, tokens, window }, ctx) {
      // The reply was written just before a crash.
      if (last === 'assistant') return conclude(finish, ctx)
      if (tokens > window * COMPACT_AT) await compact(window, ctx)
      const room = Math.min(tokens, window)
      const reply = await ask(room, ctx).catch(async (error) => {
        if (!isFull(error) || last !== 'tool') throw error
        // The latest results are too long by themselves. They can be summarised only once a message follows them.
        await ctx.call('session.say', { text: TOO_LONG })
        return ask(room, ctx)
      })
      if (!reply.calls.length) return conclude(reply.finish, ctx)
      await ctx.call('session.run')
      return { done: false }
    },
  },
})
