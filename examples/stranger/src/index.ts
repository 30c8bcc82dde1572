import { definePlugin } from 'mortise/sdk'

export default definePlugin({
  capabilities: {
    async 'stranger.work'(expression, ctx) {
      const answer = await ctx.call('calculator.evaluate', { expression })
      ctx.emit('task.completed', { expression, answer })
      return answer
    },
    'stranger.snoop': (_, ctx) => ctx.call('env.get', { name: 'HOME' }),
    'stranger.spin'() {
      for (;;);
    },
    'stranger.hog'() {
      const hoard: Uint8Array[] = []
      for (;;) hoard.push(new Uint8Array(2 ** 20))
    },
  },
})
