import { readFile } from 'node:fs/promises'
import type { Context } from 'hono'
import type { NodeHost as Host } from '../../create-host.ts'
import type { Scope } from '../../kernel/scope.ts'
import { Fault } from '../../wire/fault.ts'
import { headersFor, json } from '../api/answers.ts'
import type { Route } from '../api/router.ts'
import type { Nodes } from '../types.ts'
import { Activity } from './activity.ts'

/** The page shows what plugins wrote. With Trusted Types and no policy, no text can become markup, even by a bug. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((name) => `${name} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ')

const FILES = { '': 'text/html', 'main.js': 'text/javascript', 'style.css': 'text/css', 'icon.svg': 'image/svg+xml' }

/** The console's files, which hold nothing of this host's, and under `/console/api` what its pages show. */
export function consoleRoutes(host: Host, scope: Scope, nodes?: Nodes): Route[] {
  const { traces, events, denials, samples } = new Activity(host.kernel, scope)
  const records = (): Promise<typeof import('./records.ts')> => import('./records.ts')
  const idIn = (c: Context): string => c.req.param('id') as string
  const answers: Record<string, (c: Context) => unknown> = {
    overview: async () => ({ samples: samples.all(), nodes: await nodes?.() }),
    events: () => events.all().reverse(),
    denials: () => denials.all().reverse(),
    traces: (c) => traces.list(c.req.query('faults') !== undefined),
    'traces/:id': (c) => traces.spansOf(idIn(c)),
    journals: async () => (await records()).journalsOf(host),
    'journals/:id': async (c) => (await records()).journalPage(host, idIn(c), fromIn(c)),
    sessions: async () => (await records()).sessionsOf(host),
    'sessions/:id': async (c) => (await records()).sessionPage(host, idIn(c), fromIn(c)),
  }
  const get = (path: string, right: Route['right'], handle: Route['handle']): Route => ({
    method: 'GET',
    path,
    right,
    handle,
  })
  return [
    ...['/', '/console'].map((path) => get(path, 'none', (c) => c.redirect('console/'))),
    ...Object.entries(FILES).map(([name, type]) =>
      get(`/console/${name}`, 'none', () => file(name || 'index.html', type)),
    ),
    ...Object.entries(answers).map(([path, answer]) =>
      get(`/console/api/${path}`, 'admin', async (c) => json(await answer(c))),
    ),
  ]
}

async function file(name: string, type: string): Promise<Response> {
  const headers = {
    ...headersFor(`${type}; charset=utf-8`),
    'content-security-policy': POLICY,
    'cache-control': 'no-cache',
  }
  // The build puts the page beside the folder of chunks, of which this is one.
  return new Response(await readFile(new URL(`../console/${name}`, import.meta.url)), { headers })
}

function fromIn({ req }: Context): number {
  const from = req.query('from') ?? '1'
  if (/^\d{1,15}$/.test(from)) return Number(from)
  throw new Fault('invalid-input', 'from must be the number of an entry.')
}
