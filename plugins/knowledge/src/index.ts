import MiniSearch from 'minisearch'
import { type Context, definePlugin } from 'mortise/sdk'

const MOUNT = 'knowledge'
/** Paragraphs are joined until a passage has about this many characters. */
const PASSAGE_LENGTH = 600

interface Passage {
  id: string
  path: string
  line: number
  text: string
}

const index = new MiniSearch<Passage>({ fields: ['text', 'path'], storeFields: ['path', 'line', 'text'] })
const indexed = new Map<string, { stamp: string; passages: Passage[] }>()

async function* filesIn(folder: string, ctx: Context): AsyncIterable<string> {
  for (const { name, type } of await ctx.fs.list(folder)) {
    if (name.startsWith('.') || name === 'node_modules') continue
    if (type === 'directory') yield* filesIn(`${folder}/${name}`, ctx)
    const wanted = ctx.config.extensions.some((extension) => name.toLowerCase().endsWith(`.${extension}`))
    if (type === 'file' && wanted) yield `${folder}/${name}`
  }
}

function passagesOf(path: string, content: string): Passage[] {
  const passages: Passage[] = []
  let afterBlank = false
  for (const [at, text] of content.split(/\r?\n/).entries()) {
    const last = passages.at(-1)
    const full = !last || text.startsWith('#') || last.text.length > PASSAGE_LENGTH * (afterBlank ? 1 : 3)
    afterBlank = !text.trim()
    if (!full) last.text += `\n${text}`
    else if (!afterBlank) passages.push({ id: `${path}:${at}`, path, line: at + 1, text })
  }
  return passages
}

/** Brings the index up to date, reading only the files that changed. Returns how many there was no room for. */
async function refresh(ctx: Context): Promise<number> {
  const stamps = new Map<string, string>()
  let room = ctx.config.maxBytes
  let skipped = 0
  for await (const file of filesIn(MOUNT, ctx)) {
    const { size, modified } = await ctx.fs.stat(file)
    if (size > room) skipped++
    else {
      room -= size
      stamps.set(file, `${size}@${modified}`)
    }
  }
  for (const [file, { stamp, passages }] of indexed) {
    if (stamps.get(file) === stamp) continue
    index.removeAll(passages)
    indexed.delete(file)
  }
  for (const [file, stamp] of stamps) {
    if (indexed.has(file)) continue
    const passages = passagesOf(file.slice(MOUNT.length + 1), new TextDecoder().decode(await ctx.fs.read(file)))
    index.addAll(passages)
    indexed.set(file, { stamp, passages })
  }
  return skipped
}

export default definePlugin({
  capabilities: {
    async 'knowledge.search'({ query, limit = 5 }, ctx) {
      const skipped = await refresh(ctx)
      const best = index.search(query, { prefix: (word) => word.length > 3 }).slice(0, limit)
      return {
        passages: best.map(({ path, line, text, score }) => ({ path, line, text: text.trim(), score })),
        skipped,
      }
    },
  },
})
