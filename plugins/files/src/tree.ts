import { type Context, Fault } from 'mortise/sdk'

/** They are large, and seldom what is meant. Naming one as the path still looks inside. */
const SKIPPED = new Set(['.git', 'node_modules'])

export function inMount(path: string): string {
  if (!/^([/~]|[a-z]:[\\/])/i.test(path)) return `workspace/${path}`
  throw new Fault('absolute-path', `Give a path relative to the workspace, such as src/main.ts, and not ${path}.`)
}

export const codeOf = (error: unknown): unknown => ((error as Fault).details as { code?: string } | undefined)?.code

/** The paths in a folder, in order. That of a folder ends in a slash. */
export async function* pathsIn(folder: string, recursive: boolean, ctx: Context): AsyncIterable<string> {
  const prefix = /^\.?\/*$/.test(folder) ? '' : folder.replace(/\/*$/, '/')
  for (const { name, type } of await ctx.fs.list(inMount(folder))) {
    yield prefix + name + (type === 'directory' ? '/' : '')
    if (recursive && type === 'directory' && !SKIPPED.has(name)) yield* pathsIn(prefix + name, true, ctx)
  }
}
