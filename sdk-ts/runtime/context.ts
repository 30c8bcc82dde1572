import type { Context, Reply } from '../context.ts'
import type { HttpResponse, Store } from '../services.ts'
import { call } from './calls.ts'
import { callNow, dispatch, emit, log } from './host.ts'

const kv: Store = {
  get: (key) => call('kv.get', { key }),
  set: (key, value) => call('kv.set', { key, value: value ?? null }),
  delete: (key) => call('kv.delete', { key }),
  list: (page = {}) => call('kv.list', page),
  batch: (operations) => call('kv.batch', { operations }),
  async *entries<Value>(range = {}): AsyncIterable<{ key: string; value: Value }> {
    let page = await kv.list<Value>(range)
    yield* page.entries
    while (page.more) {
      page = await kv.list<Value>({ ...range, after: page.entries.at(-1)?.key })
      yield* page.entries
    }
  },
}

async function* chunks(stream: number): AsyncIterable<Uint8Array> {
  for (;;) {
    const chunk = await call<Uint8Array | null>('http.read', { stream })
    if (!chunk) return
    let wanted = false
    try {
      yield chunk
      wanted = true
    } finally {
      if (!wanted) await call('http.close', { stream })
    }
  }
}

export const ctx: Context<unknown> & { config: unknown } = {
  config: {},
  call,
  emit,
  dispatch: async (topic, payload) => dispatch(topic, payload) as Reply[],
  progress: (value) => callNow('call.progress', value),
  info: () => callNow('call.context'),
  log: {
    debug: (message, fields) => log('debug', message, fields),
    info: (message, fields) => log('info', message, fields),
    warn: (message, fields) => log('warn', message, fields),
    error: (message, fields) => log('error', message, fields),
  },
  kv,
  fs: {
    mounts: () => call('fs.mounts'),
    read: (path, range) => call('fs.read', { path, ...range }),
    readText: (path, range) => call('fs.read', { path, ...range, encoding: 'utf8' }),
    write: (path, data, options) => call('fs.write', { path, data, ...options }),
    list: (path) => call('fs.list', { path }),
    stat: (path) => call('fs.stat', { path }),
    mkdir: (path) => call('fs.mkdir', { path }),
    truncate: (path, size) => call('fs.truncate', { path, size }),
    rename: (from, to) => call('fs.rename', { from, to }),
    remove: (path, options) => call('fs.remove', { path, ...options }),
  },
  http: {
    async stream(request): Promise<HttpResponse<AsyncIterable<Uint8Array>>> {
      type Opened = Omit<HttpResponse<never>, 'body'> & { stream: number }
      const { stream, ...response } = await call<Opened>('http.fetch', { ...request, stream: true })
      return { ...response, body: chunks(stream) }
    },
  },
  env: {
    get: (name) => call('env.get', { name }),
    list: () => call('env.list'),
  },
  timer: {
    start: (name, ms, options) => call('timer.start', { name, ms, ...options }),
    stop: (name) => call('timer.stop', { name }),
    sleep: (ms) => call('timer.sleep', { ms }),
  },
  job: {
    defer: (options = {}) => call('job.defer', options),
    complete: (id, outcome) => call('job.complete', { id, ...outcome }),
    get: (id) => call('job.get', { id }),
  },
  context: {
    get: (section) => call('context.get', { section }),
    set: (section, value, options) => call('context.set', { section, value: value ?? null, ...options }),
    history: (section) => call('context.history', { section }),
  },
  admin: {
    stats: () => call('admin.stats'),
    restart: (plugin) => call('admin.restart', { plugin }),
  },
}
