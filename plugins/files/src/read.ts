import { type Context, Fault } from 'mortise/sdk'
import { eachBlock, linesOf } from './blocks.ts'
import type { ReadInput } from './manifest.d.ts'
import { inMount } from './tree.ts'

/** Just under the length at which the agent trims a result, so that a page reaches the model whole. */
const PAGE_LENGTH = 8000

export async function read({ path, line = 1, lines = Infinity }: ReadInput, ctx: Context): Promise<string> {
  const page: string[] = []
  let [length, count, isCounted, ending] = [0, 0, false, '']
  const { size } = await ctx.fs.stat(inMount(path))
  await eachBlock(path, size, ctx, (block, isLast) => {
    const all = linesOf(block)
    const start = Math.max(0, line - 1 - count)
    count += all.length
    isCounted = isLast
    ending = block.endsWith('\n') ? '\n' : ''
    for (const next of all.slice(start, start + PAGE_LENGTH + 1)) {
      if (page.length === lines || (page.length && length + next.length >= PAGE_LENGTH)) return false
      page.push(next)
      length += next.length + 1
    }
    return true
  })
  if (count === 0) return '[The file is empty.]'
  if (line > count) throw new Fault('no-such-line', `The last line of ${path} is ${count}.`)
  if (page.length === count) return page.join('\n') + ending
  return `${page.join('\n')}\n[Lines ${line} to ${line + page.length - 1} of ${isCounted ? '' : 'at least '}${count}]`
}
