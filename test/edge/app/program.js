// The one suite. Each scenario gives plain data, which runtimes.test.ts holds to what Node gives.
const LANGUAGES = ['rust', 'go', 'ts']
const LIMITS = { fuel: 2e8, memory: '32MiB', timeout: 'none' }

const text = (bytes) => new TextDecoder().decode(bytes)
const fetching = (url, more) => ({ capability: 'http.fetch', input: { url, ...more } })
const codeOf = ({ ok, fault }) => (ok ? 'ok' : (fault.details?.code ?? fault.code))
const brief = ({ value, fault, usage }) => ({ value, code: fault?.code, fuel: usage.fuel })

/** Fuel follows what a guest is told, so time and chance are fixed. */
const CLOCK = {
  now: () => 1e12,
  monotonic: () => 1,
  after(ms, callback) {
    const timer = setTimeout(callback, ms)
    return () => clearTimeout(timer)
  },
}

const eachLanguage = (name, scenario) =>
  Object.fromEntries(LANGUAGES.map((language) => [`${name}, ${language}`, (tools) => scenario(language, tools)]))

async function calls(language, placement, { load }) {
  const probe = await load(language, { placement, config: { tone: 'dry' } })
  const call = async (action, input, options) => brief(await probe.tryCall(`${language}.${action}`, input, options))
  return [
    await call('echo', { list: [1.5, '字😀', null], nested: { ['__proto__']: 1 } }),
    await call('echo', 'x'.repeat(70_000)).then(({ value, fuel }) => ({ value: value.length, fuel })),
    await call('config'),
    await call('repeat', { capability: 'config.get', times: 100 }),
    await call('fail', { code: 'mine', message: 'No' }),
    await call('spin', {}, { limits: { fuel: 1e7 } }),
    await call('hog', { bytes: 40 * 2 ** 20 }),
    await call('count'),
  ]
}

const SCENARIOS = {
  ...eachLanguage('inline', (language, tools) => calls(language, 'inline', tools)),
  ...eachLanguage('sync', (language, tools) => calls(language, 'sync', tools)),

  async schemas({ host, load }) {
    await load('markdown')
    const strict = await load('strict')
    const outcomes = [
      await host.tryCall('markdown.render', { text: '# Hi' }),
      await host.tryCall('markdown.render', { text: 7 }),
      await host.tryCall('strict.echo', 'abab'),
      await host.tryCall('strict.echo', `${'ab'.repeat(50)}!`),
    ]
    return {
      calls: outcomes.map((one) => ({ ...brief(one), message: one.fault?.message })),
      config: strict.config.value,
    }
  },

  /** Binaries that know nothing of Mortise. */
  async kinds({ host, load }) {
    const bare = (name) => load(name, { as: name, grant: 'all' })
    const unmet = await bare('wit-rust').catch(({ details }) => details.unmet.length)
    const start = (ctx) => {
      for (const id of ['mirror.reflect', 'mirror.lookup', 'user.shout', 'math.scale']) ctx.provide(id, async () => 7)
    }
    await host.use({ name: 'imported', start })
    const component = await bare('wit-rust')
    const calls = [await component.tryCall('look', { key: 'a' }), await component.tryCall('look', { key: 1 })]
    for (const plugin of [await bare('extism-rust'), await bare('extism-go')]) {
      const { value, ...rest } = await plugin.tryCall('append', 'more')
      calls.push({ ...rest, value: value instanceof Uint8Array ? text(value) : value })
      calls.push(await plugin.tryCall('fail', 'No'))
    }
    return { unmet, calls: calls.map(brief) }
  },

  async runaways({ host, load, runaways }) {
    const ends = {}
    for (const [index, name] of runaways.entries()) {
      const wild = await load(`wild${index}`)
      const { fault, usage } = await wild.tryCall('wild.run', true)
      // The depth at which a stack overflows is the engine's own.
      const fuel = name.includes('recursion') ? undefined : usage.fuel
      ends[name] = { code: fault?.code, fuel, next: await host.call(`wild${index}/wild.run`, 'still here') }
      await wild.unload()
    }
    return ends
  },

  ...eachLanguage('grants', async (language, { host, load, near, far }) => {
    await host.use({ name: 'crm', start: (ctx) => ctx.provide('crm.lookup', async (_, { caller }) => caller) })
    const options = { env: { COLOUR: 'red', OTHER: 'blue' } }
    const trusted = await load(language, { ...options, as: 'trusted', grant: 'all' })
    const stranger = await load(language, { ...options, as: 'stranger' })
    const asks = [
      { capability: 'crm.lookup' },
      { capability: 'env.get', input: { name: 'COLOUR' } },
      fetching(`${near}/hello`),
      { capability: 'env.get', input: { name: 'OTHER' } },
      fetching(`${far}/hello`),
    ]
    const outcomes = []
    for (const plugin of [trusted, stranger]) {
      for (const ask of asks) outcomes.push(await plugin.call(`${language}.call`, ask))
    }
    return outcomes.map(({ value, fault }) => (fault ? [fault.code, fault.message] : (value.status ?? value)))
  }),

  async undeclared({ load, near }) {
    const bare = await load('bare')
    const asks = [
      { capability: 'kv.get', input: { key: 'a' } },
      fetching(`${near}/hello`),
      { capability: 'admin.stats' },
    ]
    return Promise.all(asks.map(async (ask) => (await bare.call('bare.call', ask)).fault))
  },

  async dependencies({ load }) {
    const old = await load('bare', { as: 'markdown' })
    const refusal = await load('dependent').catch(({ message }) => message)
    await old.unload()
    await load('markdown')
    return [refusal, (await load('dependent')).state]
  },

  async events({ host, load }) {
    const heard = []
    host.on('task.*', ({ topic, payload, source }) => void heard.push({ topic, payload, source }))
    await load('rust', { grant: 'all' })
    await load('ts', { grant: 'all', config: { events: { 'task.asked': { run: 'echo' } } } })
    await host.call('rust.emit', { topic: 'task.done', payload: 7 })
    const replies = await host.dispatch('task.asked', 'why')
    const slept = await host.call('rust.call', { capability: 'timer.sleep', input: { ms: 1 } })
    await host.settled()
    const seen = (await host.call('ts.seen')).flatMap(({ topic }) => topic ?? [])
    return { heard, replies, slept, seen }
  },

  async kv({ host, load }) {
    const [one, two] = [
      await load('rust', { as: 'one', limits: { storage: '20KiB' } }),
      await load('rust', { as: 'one2' }),
    ]
    const ask = async (plugin, capability, input) => {
      const { value, fault } = await plugin.call('rust.call', { capability, input })
      return fault ? fault.code : value
    }
    const keysOf = async (plugin, input) => (await ask(plugin, 'kv.list', input)).entries.map(({ key }) => key)
    const set = (key, value) => ({ op: 'set', key, value })
    const swap = (from, to) => ({ operations: [{ op: 'check', key: 'n', value: from }, set('n', to)] })
    for (const key of ['b', '😀', 'a/2', '\uffff', 'a', 'a\0', '\ufeffa', 'a/1'])
      await ask(one, 'kv.set', { key, value: [key] })
    const racing = [1, 2, 3].map((to) => ({ capability: 'kv.batch', input: swap(null, to) }))
    const results = {
      order: await keysOf(one),
      prefix: await keysOf(one, { prefix: 'a/' }),
      after: await keysOf(one, { after: 'a', limit: 2 }),
      got: await ask(one, 'kv.get', { key: '😀' }),
      private: [await ask(two, 'kv.get', { key: 'a' }), await keysOf(two)],
      winners: (await one.call('rust.parallel', { calls: racing })).filter(({ value }) => value).length,
      full: await ask(one, 'kv.batch', { operations: [set('small', 1), set('large', 'x'.repeat(30_000))] }),
      untouched: await ask(one, 'kv.get', { key: 'small' }),
      deleted: [await ask(one, 'kv.delete', { key: 'b' }), await ask(one, 'kv.get', { key: 'b' })],
    }
    const { id } = await ask(two, 'job.defer', null)
    await ask(two, 'job.complete', { id, value: 5 })
    results.job = (await ask(two, 'job.get', { id })).value
    await one.unload()
    results.kept = await ask(await load('rust', { as: 'one' }), 'kv.get', { key: 'a' })
    await host.plugin('one').unload({ purge: true })
    return { ...results, purged: await keysOf(await load('rust', { as: 'one' })) }
  },

  async 'a large value'({ load }) {
    const probe = await load('rust', { as: 'large' })
    const input = { key: 'a', value: new Uint8Array(2 * 2 ** 20) }
    return codeOf(await probe.call('rust.call', { capability: 'kv.set', input }))
  },

  async http({ load, near }) {
    const grant = [`net:${new URL(near).host}`, `secret:KEY@${new URL(near).host}`]
    const probe = await load('rust', { grant, secrets: { KEY: 'sesame-seed' }, limits: { httpBody: '1MiB' } })
    const hasty = await load('rust', { grant, as: 'hasty', limits: { httpSilence: 50 } })
    const get = async (path, more, plugin = probe) => {
      const outcome = await plugin.call('rust.call', fetching(near + path, more))
      return outcome.ok
        ? [outcome.value.status, text(outcome.value.body)]
        : (outcome.fault.details?.limit ?? codeOf(outcome))
    }
    const { stream } = (await probe.call('rust.call', fetching(`${near}/hello`, { stream: true }))).value
    return {
      post: await get('/echo', { method: 'POST', body: 'ping' }),
      secret: await get('/echo', { headers: { 'x-key': '{{secret:KEY}}' } }),
      gzip: await get('/gzip'),
      bomb: await get('/bomb'),
      odd: await get('/odd'),
      silent: await get('/silent', {}, hasty),
      stream: text((await probe.call('rust.call', { capability: 'http.read', input: { stream } })).value),
    }
  },

  async redirects({ load, near, far }) {
    const probe = await load('rust', { grant: [`net:${new URL(near).host}`] })
    const follow = async (to) => codeOf(await probe.call('rust.call', fetching(`${near}/redirect?to=${to}/hello`)))
    return [await follow(near), await follow(far)]
  },

  /** Only a timer that goes on firing while the guest spins can end this. */
  async turns({ load }) {
    const probe = await load('pooled', { limits: { fuel: 'none' } })
    const controller = new AbortController()
    let ticks = 0
    const timer = setInterval(() => ++ticks === 20 && controller.abort(), 1)
    const { fault } = await probe.tryCall('pooled.spin', {}, { signal: controller.signal })
    clearInterval(timer)
    const late = await probe.tryCall('pooled.spin', {}, { limits: { timeout: 30 } })
    return [fault.code, late.fault.code]
  },

  /** The name is granted, and the address that it stands for is not. */
  async addresses({ load, near }) {
    const probe = await load('local', { grant: 'all' })
    return codeOf(await probe.call('local.call', fetching(`${near.replace('127.0.0.1', 'localhost')}/hello`)))
  },

  async files({ load }) {
    const probe = await load('local')
    await probe.call('local.call', { capability: 'fs.write', input: { path: 'data/a', data: 'kept' } })
    const { value, fault } = await probe.call('local.call', { capability: 'fs.read', input: { path: 'data/a' } })
    return fault?.code ?? text(value)
  },

  async threads({ load }) {
    const probe = await load('go', { placement: 'worker' })
    const slept = await probe.call('go.call', { capability: 'timer.sleep', input: { ms: 1 } })
    return [slept.ok, (await probe.tryCall('go.spin', {}, { limits: { fuel: 'none', timeout: 50 } })).fault.code]
  },

  async defaults({ createHost, plugin }) {
    // A workerd on this machine has a clock that moves. Cloudflare's stands still, so no timeout may help here.
    const host = await createHost({ limits: { timeout: 'none' } })
    const probe = await host.load(plugin('bare'))
    const outcomes = [await probe.tryCall('bare.spin', {}), await probe.tryCall('bare.hog', { bytes: 40 * 2 ** 20 })]
    await host.close()
    return outcomes.map(({ fault }) => [fault.code, fault.details.value])
  },

  /** Jobs need no grant, and each holds a timer and its result. */
  async hoarding({ createHost, plugin }) {
    const host = await createHost({ store: undefined })
    const probe = await host.load(plugin('bare'))
    const ask = (capability, input) => probe.call('bare.call', { capability, input })
    const results = []
    for (let count = 0; count < 3; count++) {
      const { id } = (await ask('job.defer')).value
      results.push((await ask('job.complete', { id, value: new Uint8Array(3 * 2 ** 20) })).fault?.details.limit ?? 'ok')
    }
    const { last } = await probe.call('bare.repeat', { capability: 'job.defer', times: 200 })
    await host.close()
    return [...results, codeOf(last)]
  },

  /** It leaves its host open, as a request that ends in a hurry would. */
  async hurried({ createHost, plugin }) {
    const probe = await (await createHost()).load(plugin('bare'))
    return probe.call('bare.repeat', { capability: 'timer.sleep', input: { ms: 2 }, times: 5 })
  },

  async project({ host, entries }) {
    const { failures } = await host.loadAll(entries.filter(({ as }) => as === 'strict'))
    const { granted, limits, config } = host.plugin('strict')
    return { failures, granted, fuel: limits.fuel, idle: String(limits.idle), config: config.value }
  },

  async routes({ host, load, handlerFor }) {
    await load('markdown')
    await load('bare')
    const handle = handlerFor(host, { token: 'owner', callToken: 'guest' })
    const ask = async (token, method, path, input) => {
      const headers = { authorization: `Bearer ${token}` }
      const response = await handle(
        new Request(`http://localhost${path}`, { method, headers, body: JSON.stringify(input) }),
      )
      return { status: response.status, body: await response.text() }
    }
    const { id } = (await host.call('bare.call', { capability: 'job.defer' })).value
    const headers = { authorization: 'Bearer guest' }
    const events = (await handle(new Request('http://localhost/events?topic=task.*', { headers }))).body.getReader()
    const answers = [
      await ask('guest', 'POST', '/call/markdown.render', { text: '# Hi' }),
      await ask('guest', 'POST', '/call/markdown.render', { text: 7 }),
      await ask('wrong', 'POST', '/call/markdown.render', { text: '# Hi' }),
      await ask('guest', 'POST', '/call/bare.spin', {}),
      await ask('guest', 'GET', `/jobs/${id}`),
      await ask('guest', 'GET', '/metrics'),
      await ask('guest', 'GET', '/openapi.json'),
      await ask('guest', 'POST', '/events/task.done', 'heard'),
      await ask('guest', 'GET', '/plugins'),
      await ask('owner', 'POST', '/plugins/bare/stop'),
      await ask('owner', 'POST', '/plugins', { path: 'plugins/go' }),
    ]
    let body = ''
    while (!body.includes('data:')) body += text((await events.read()).value)
    await events.cancel()
    return [...answers, { status: 200, body }]
  },

  async journal({ createHost, plugin, recordTo, near }) {
    const lines = []
    const host = await createHost({ limits: LIMITS, record: recordTo(async (more) => lines.push(text(more))) })
    for (const language of LANGUAGES) {
      const probe = await host.load(plugin(language), { grant: 'all' })
      await probe.call(`${language}.random`)
      await probe.call(`${language}.call`, fetching(`${near}/hello`))
      await probe.call(`${language}.call`, { capability: 'kv.set', input: { key: 'k', value: 1 } })
      await probe.tryCall(`${language}.spin`, {}, { limits: { fuel: 1e7 } })
    }
    await host.close()
    return lines.join('')
  },
}

export default async function runScenarios(platform, { scenarios, ...facts }) {
  const results = {}
  for (const name of scenarios) {
    const host = await platform.createHost({ clock: CLOCK, limits: LIMITS, onLog() {} })
    host.intercept('provide', (call, next) =>
      call.capability === 'random.bytes' ? new Uint8Array(call.input.length).fill(7) : next(call),
    )
    const load = (plugin, options) => host.load(platform.plugin(plugin), options)
    results[name] = await SCENARIOS[name]({ ...platform, ...facts, host, load }).catch((error) => ({
      error: error.stack,
    }))
    await host.close()
  }
  return results
}
