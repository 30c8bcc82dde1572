import { definePlugin } from 'mortise/sdk'

export default definePlugin({
  capabilities: {
    'memory.save': (memory, ctx) => ctx.call('notes.save', memory),
    'memory.search': (search, ctx) => ctx.call('notes.search', search),
    'memory.forget': (memory, ctx) => ctx.call('notes.delete', memory),
  },
})
