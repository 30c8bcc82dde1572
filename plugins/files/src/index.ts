import { type Context, definePlugin, Fault } from 'mortise/sdk'
import { read } from './read.ts'
import { search } from './search.ts'
import { codeOf, inMount, walk } from './tree.ts'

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
    'files.read': read,

    async 'files.list'({ path = '', recursive = false }, ctx) {
      const paths: string[] = []
      const isWhole = await walk(path, recursive, ctx, (found) => paths.length < MAX_LISTED && paths.push(found) > 0)
      if (!isWhole) paths.push('[There are more. List a folder further down.]')
      return paths.join('\n') || '[The folder is empty.]'
    },

    'files.search': search,

    async 'files.write'({ path, content }, ctx) {
      await write(path, content, ctx)
      return `Wrote ${path}.`
    },

    async 'files.edit'({ path, old, new: replacement, all }, ctx) {
      const text = await ctx.fs.readText(inMount(path))
      // A model writes \n, whatever the file has. The line on which the old text begins says what that is.
      const crlf = (part: string): string => part.replace(/\r?\n/g, '\r\n')
      const found = text.includes(crlf(old)) ? crlf(old) : old
      const next = text.indexOf('\n', text.indexOf(found))
      const isCrlf = text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r'
      const pieces = text.split(found)
      const count = pieces.length - 1
      if (count === 0)
        throw new Fault('no-match', `${path} does not hold that text. Read it, and copy the text exactly.`)
      if (count > 1 && !all) {
        throw new Fault('ambiguous', `That text occurs ${count} times in ${path}. Give more of it, or set all.`)
      }
      await ctx.fs.write(inMount(path), pieces.join(isCrlf ? crlf(replacement) : replacement))
      return `Edited ${path} in ${count === 1 ? 'one place' : `${count} places`}.`
    },
  },
})
