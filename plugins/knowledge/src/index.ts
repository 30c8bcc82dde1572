import { type Context, definePlugin } from 'mortise/sdk'
import { type Passage, passagesOf, rank } from './passages.ts'

const MOUNT = 'knowledge'

/** Each file as it was at the last search, so that only those that changed are read again. */
let known = new Map<string, { stamp: string; passages: Passage[] }>()

async function* filesIn(folder: string, ctx: Context): AsyncIterable<string> {
  for (const { name, type } of await ctx.fs.list(folder)) {
    if (name.startsWith('.') || name === 'node_modules') continue
    if (type === 'directory') yield* filesIn(`${folder}/${name}`, ctx)
    const wanted = ctx.config.extensions.some((extension) => name.toLowerCase().endsWith(`.${extension}`))
    if (type === 'file' && wanted) yield `${folder}/${name}`
  }
}

/** Catches up with the folder, and returns how many files were left out. */
async function refresh(ctx: Context): Promise<number> {
  const before = known
  known = new Map()
  let room = ctx.config.maxBytes
  let skipped = 0
  for await (const file of filesIn(MOUNT, ctx)) {
    const { size, modified } = await ctx.fs.stat(file)
    const stamp = `${size}@${modified}`
    const old = before.get(file)
    const passages = size <= room && (old?.stamp === stamp ? old.passages : await read(file, ctx))
    if (passages) {
      known.set(file, { stamp, passages })
      room -= size
    } else skipped++
  }
  return skipped
}

async function read(file: string, ctx: Context): Promise<Passage[] | undefined> {
  try {
    return passagesOf(file.slice(MOUNT.length + 1), await ctx.fs.readText(file))
  } catch (fault) {
    ctx.log.warn(`${file} is left out: ${(fault as Error).message}`)
  }
}

export default definePlugin({
  capabilities: {
    async 'knowledge.search'({ query, limit = 5 }, ctx) {
      const skipped = await refresh(ctx)
      const all = [...known.values()].flatMap(({ passages }) => passages)
      const best = rank(all, query, limit)
      return { passages: best.map(({ folded: _, ...passage }) => passage), skipped }
    },
  },
})
