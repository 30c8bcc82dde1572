import { type Context, Fault } from 'mortise/sdk'
import type { SearchInput } from './manifest.d.ts'
import { inMount, pathsIn } from './tree.ts'

/** More would crowd the model's window, and call for a narrower search. */
const MAX_MATCHES = 200
const MAX_LINE_LENGTH = 300
/** A larger file is data or generated, and would use up the call's fuel. */
const MAX_FILE_SIZE = 2 ** 20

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
  const isFolder = (await ctx.fs.stat(inMount(path))).type === 'directory'
  const found: string[] = []
  let skipped = 0
  for await (const file of isFolder ? pathsIn(path, true, ctx) : [path]) {
    if (file.endsWith('/') || !file.endsWith(suffix)) continue
    const text = await textOf(file, ctx)
    if (text === undefined) skipped++
    if (text === undefined || !expression.test(text)) continue
    for (const [index, line] of text.split(/\r?\n/).entries()) {
      if (!expression.test(line)) continue
      if (found.length === MAX_MATCHES) return `${found.join('\n')}\n[There are more. Narrow the search.]`
      found.push(`${file}:${index + 1}:${line.slice(0, MAX_LINE_LENGTH)}`)
    }
  }
  return (found.join('\n') || 'Nothing matches.') + (skipped ? `\n[Skipped as not text or over 1 MiB: ${skipped}]` : '')
}

async function textOf(file: string, ctx: Context): Promise<string | undefined> {
  try {
    if ((await ctx.fs.stat(inMount(file))).size > MAX_FILE_SIZE) return undefined
    return await ctx.fs.readText(inMount(file))
  } catch {
    return undefined
  }
}
