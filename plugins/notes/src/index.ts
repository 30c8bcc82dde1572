import { type Context, definePlugin, Fault } from 'mortise/sdk'
import type { GetOutput as Note } from './manifest.d.ts'

async function find(title: string, ctx: Context): Promise<Note> {
  const note = await ctx.kv.get<Note>(title)
  if (!note) throw new Fault('no-such-note', `There is no note called "${title}". notes.list gives the titles.`)
  return note
}

export default definePlugin({
  capabilities: {
    async 'notes.save'({ title, text }, ctx) {
      const created = !(await ctx.kv.get(title))
      await ctx.kv.set(title, { title, text, saved: Date.now() })
      ctx.emit('notes.saved', { title })
      return { created }
    },

    'notes.get': ({ title }, ctx) => find(title, ctx),

    async 'notes.list'(_, ctx) {
      const titles = []
      for await (const { key } of ctx.kv.entries()) titles.push(key)
      return titles
    },

    async 'notes.search'({ query, limit = 10 }, ctx) {
      const words = query.toLowerCase().split(/\s+/)
      const found: Note[] = []
      for await (const { value: note } of ctx.kv.entries<Note>()) {
        const text = `${note.title}\n${note.text}`.toLowerCase()
        if (words.every((word) => text.includes(word)) && found.push(note) === limit) break
      }
      return found
    },

    async 'notes.delete'({ title }, ctx) {
      await find(title, ctx)
      await ctx.kv.delete(title)
      ctx.emit('notes.deleted', { title })
    },
  },
})
