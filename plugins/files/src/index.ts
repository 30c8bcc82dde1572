import { type Context, definePlugin, Fault } from 'mortise/sdk'
import { search } from './search.ts'
import { codeOf, inMount, pathsIn } from './tree.ts'

/** Just under the length at which the agent trims a result, so that a page reaches the model whole. */
const PAGE_LENGTH = 8000
const MAX_LISTED = 2000

async function write(path: string, content: string, ctx: Context): Promise<void> {
  const parts = inMount(path).split('/')
  for (let depth = 2; depth < parts.length; depth++) {
    const folder = parts.slice(0, depth).join('/')
    await ctx.fs.stat(folder).catch((error) => (codeOf(error) === 'ENOENT' ? ctx.fs.mkdir(folder) : undefined))
  }
  await ctx.fs.write(inMount(path), content)
}

export default definePlugin({
  capabilities: {
    async 'files.read'({ path, line = 1, lines = Infinity }, ctx) {
      const text = await ctx.fs.readText(inMount(path))
      if (!text) return '[The file is empty.]'
      const all = text.split('\n')
      if (all.at(-1) === '') all.pop()
      if (line > all.length) throw new Fault('no-such-line', `The last line of ${path} is ${all.length}.`)
      let end = line
      let length = all[line - 1].length
      while (end < all.length && end - line + 1 < lines && length + all[end].length < PAGE_LENGTH) {
        length += all[end++].length + 1
      }
      if (line === 1 && end === all.length) return text
      return `${all.slice(line - 1, end).join('\n')}\n[Lines ${line} to ${end} of ${all.length}]`
    },

    async 'files.list'({ path = '', recursive = false }, ctx) {
      const paths: string[] = []
      for await (const found of pathsIn(path, recursive, ctx)) {
        if (paths.length === MAX_LISTED) return `${paths.join('\n')}\n[There are more. List a folder further down.]`
        paths.push(found)
      }
      return paths.join('\n') || '[The folder is empty.]'
    },

    'files.search': search,

    async 'files.write'({ path, content }, ctx) {
      await write(path, content, ctx)
      return `Wrote ${path}.`
    },

    async 'files.edit'({ path, old, new: replacement, all }, ctx) {
      const text = await ctx.fs.readText(inMount(path))
      // A model writes \n, whatever the file has.
      const spell = (part: string): string => (text.includes('\r\n') ? part.replace(/\r?\n/g, '\r\n') : part)
      const pieces = text.split(text.includes(spell(old)) ? spell(old) : old)
      const count = pieces.length - 1
      if (count === 0)
        throw new Fault('no-match', `${path} does not hold that text. Read it, and copy the text exactly.`)
      if (count > 1 && !all) {
        throw new Fault('ambiguous', `That text occurs ${count} times in ${path}. Give more of it, or set all.`)
      }
      await ctx.fs.write(inMount(path), pieces.join(spell(replacement)))
      return `Edited ${path} in ${count === 1 ? 'one place' : `${count} places`}.`
    },
  },
})
