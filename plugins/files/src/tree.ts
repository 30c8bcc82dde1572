import { type Context, Fault } from 'mortise/sdk'

/** They are large, and seldom what is meant. Naming one as the path still looks inside. */
const SKIPPED = new Set(['.git', 'node_modules'])

export function inMount(path: string): string {
  if (!/^([/~]|[a-z]:[\\/])/i.test(path)) return `workspace/${path}`
  throw new Fault('absolute-path', `Give a path relative to the workspace, such as src/main.ts, and not ${path}.`)
}

export const codeOf = (error: unknown): unknown => ((error as Fault).details as { code?: string } | undefined)?.code

/**
 * Visits the paths in a folder in order, and says whether `visit` let it finish. That of a folder ends in a slash.
 * As an async generator, it would burn more fuel than the reading of the files does.
 */
export async function walk(
  folder: string,
  recursive: boolean,
  ctx: Context,
  visit: (path: string) => boolean | Promise<boolean>,
): Promise<boolean> {
  const prefix = /^\.?\/*$/.test(folder) ? '' : folder.replace(/\/*$/, '/')
  for (const { name, type } of await ctx.fs.list(inMount(folder))) {
    const isFolder = type === 'directory'
    if (!(await visit(prefix + name + (isFolder ? '/' : '')))) return false
    if (recursive && isFolder && !SKIPPED.has(name) && !(await walk(prefix + name, true, ctx, visit))) return false
  }
  return true
}
