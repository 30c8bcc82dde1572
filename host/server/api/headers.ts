import type { Context } from 'hono'

/** A request's header, by its name in lower case. Node has them in an object already, which Hono would search anew. */
export function headerOf(c: Context, name: string): string | undefined {
  const parsed: Record<string, string> | undefined = c.env?.incoming?.headers
  return parsed ? parsed[name] : c.req.header(name)
}
