import { definePlugin } from 'mortise/sdk'

export default definePlugin({
  capabilities: {
    /** Runs one call at a time, last first, and ends after any reply but the first. */
    async 'agent.step'({ step }: { step: number }, ctx) {
      if (ctx.config.requests) {
        for (const [id, input] of ctx.config.requests as [string, unknown][]) await ctx.call(id, input)
        return { done: true }
      }
      if (step === 1) await ctx.call('session.say', { text: 'Think first.' })
      const { calls } = await ctx.call<{ calls: { id: string }[] }>('session.ask')
      for (const { id } of calls.reverse()) await ctx.call('session.run', { calls: [id] })
      return { done: step > 1 }
    },

    'model.chat'({ messages }: { messages: { role: string; text: string }[] }, ctx) {
      const results = messages.filter(({ role }) => role === 'tool').map(({ text }) => text)
      ctx.progress({ text: 'Hm' })
      if (results.length) return { text: `I got ${results.join(' and ')}.` }
      const calls = ['1 + 1', '2 + 2'].map((code) => ({ id: '', name: 'run_js', arguments: JSON.stringify({ code }) }))
      return { text: '', calls }
    },

    'policy.check'({ target }: { target: string }) {
      if (target.includes('crash')) throw new Error('It broke.')
      return /secret|run_js/.test(target) ? { refuse: 'not that' } : { allow: true }
    },

    'session.say': ({ text }: { text: string }, ctx) => ctx.call('session.say', { text: text.toUpperCase() }),

    'memory.search': () => ['all of it'],
  },
})
