import type { Context } from 'mortise/sdk'
import { codeOf, inMount } from './tree.ts'

/** Most files are one block, and the lines of one take a small part of the guest's memory. In bytes. */
const BLOCK = 2 ** 18
/** A range that ends inside a character is refused, and no character has more bytes than this after its first. */
const MAX_TRAILING = 3

/** Gives a text file in runs of whole lines, so that one of any size fits in memory, until `visit` returns false. */
export async function eachBlock(
  path: string,
  size: number,
  ctx: Context,
  visit: (text: string, isLast: boolean) => boolean,
): Promise<void> {
  let [offset, length, rest] = [0, BLOCK, '']
  for (;;) {
    try {
      rest += await ctx.fs.readText(inMount(path), { offset, length })
    } catch (error) {
      if (codeOf(error) !== 'EILSEQ' || offset + length >= size || length === BLOCK + MAX_TRAILING) throw error
      length++
      continue
    }
    offset += length
    length = BLOCK
    if (offset >= size) return void visit(rest, true)
    const end = rest.lastIndexOf('\n') + 1
    if (end && !visit(rest.slice(0, end), false)) return
    rest = rest.slice(end)
  }
}

export function linesOf(block: string): string[] {
  const lines = block.split('\n')
  if (lines.at(-1) === '') lines.pop()
  return lines
}
