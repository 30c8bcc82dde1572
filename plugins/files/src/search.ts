import { type Context, Fault } from 'mortise/sdk'
import { eachBlock, linesOf } from './blocks.ts'
import type { SearchInput } from './manifest.d.ts'
import { inMount, walk } from './tree.ts'

/** More would crowd the model's window, and call for a narrower search. */
const MAX_MATCHES = 200
const MAX_LINE_LENGTH = 300
/** A larger file in a folder is data or generated, and would use up the time. */
const MAX_FILE_SIZE = 2 ** 20
/** Well within a call's limits, so that the model gets what was found and not a fault. */
const MAX_MS = 10_000

function compile(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags)
  } catch (error) {
    throw new Fault('bad-pattern', `${pattern} is not a regular expression: ${(error as Error).message}.`)
  }
}

export async function search(
  { pattern, path = '', suffix = '', ignoreCase }: SearchInput,
  ctx: Context,
): Promise<string> {
  const expression = compile(pattern, ignoreCase ? 'im' : 'm')
  const deadline = Date.now() + MAX_MS
  const found: string[] = []
  let skipped = 0
  let advice = ''

  const searchFile = (file: string, size: number): Promise<void> => {
    let before = 0
    return eachBlock(file, size, ctx, (block, isLast) => {
      const matches = expression.test(block)
      const lines = matches || !isLast ? linesOf(block) : []
      for (const [index, line] of matches ? lines.entries() : []) {
        const text = line.endsWith('\r') ? line.slice(0, -1) : line
        if (!expression.test(text)) continue
        if (found.length === MAX_MATCHES) advice = 'There are more. Narrow the search.'
        if (advice) return false
        found.push(`${file}:${before + index + 1}:${text.slice(0, MAX_LINE_LENGTH)}`)
      }
      before += lines.length
      if (Date.now() > deadline) advice = `The search ran out of time at ${file}. Give a path or a suffix.`
      return !advice
    })
  }

  const searchIfSmall = async (file: string): Promise<void> => {
    const { size } = await ctx.fs.stat(inMount(file))
    if (size > MAX_FILE_SIZE) skipped++
    else await searchFile(file, size)
  }

  const { type, size } = await ctx.fs.stat(inMount(path))
  if (type !== 'directory') await searchFile(path, size)
  else {
    await walk(path, true, ctx, async (file) => {
      if (!file.endsWith('/') && file.endsWith(suffix)) await searchIfSmall(file).catch(() => skipped++)
      return !advice
    })
  }
  const notes = [advice, skipped && `Skipped as not text, or over 1 MiB and not named as the path: ${skipped}`].filter(
    Boolean,
  )
  return [found.join('\n') || 'Nothing matches.', ...notes.map((note) => `[${note}]`)].join('\n')
}
