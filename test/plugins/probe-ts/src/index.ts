// The probe of ../../README.md.
import { type Context, definePlugin, Fault } from 'mortise/sdk'

interface Action {
  run: string
  input?: unknown
}

interface Config {
  phases?: Record<string, Action>
  events?: Record<string, Action>
  hooks?: Record<string, Action>
}

interface Call {
  capability: string
  input?: unknown
}

interface Message {
  topic: string
  payload?: unknown
  times?: number
}

type Ctx = Context<Config>
type Outcome = { ok: true; value: unknown } | { ok: false; fault: object }

const MAX_SEEN = 1000
const seen: object[] = []
let count = 0

function see(entry: object): void {
  if (seen.push(entry) > MAX_SEEN) seen.shift()
}

async function outcome(attempt: () => unknown): Promise<Outcome> {
  try {
    return { ok: true, value: (await attempt()) ?? null }
  } catch (error) {
    if (!(error instanceof Fault)) throw error
    const { code, message, transient, details } = error
    return { ok: false, fault: { code, message, transient, details } }
  }
}

async function tally(times: number | undefined, attempt: () => unknown): Promise<object> {
  if (times === undefined) return outcome(attempt)
  let faults = 0
  let last: Outcome | null = null
  for (let done = 0; done < times; done++) {
    last = await outcome(attempt)
    if (!last.ok) faults++
  }
  return { faults, last }
}

const abilities: Record<string, (input: never, ctx: Ctx) => unknown> = {
  echo: (input) => input,
  count: () => ++count,
  call: ({ capability, input }: Call, ctx) => outcome(() => ctx.call(capability, input)),
  async parallel({ calls, take = calls.length }: { calls: Call[]; take?: number }, ctx) {
    const ended: object[] = []
    const rest = new AbortController()
    const running = calls.map(async ({ capability, input }, index) => {
      ended.push({ index, ...(await outcome(() => ctx.call(capability, input, rest))) })
      if (ended.length === take) rest.abort()
    })
    if (take === 0) rest.abort()
    await Promise.allSettled(running)
    return ended.slice(0, take)
  },
  repeat: ({ capability, input, times }: Call & { times: number }, ctx) =>
    tally(times, () => ctx.call(capability, input)),
  emit: ({ topic, payload, times }: Message, ctx) => tally(times, () => ctx.emit(topic, payload)),
  dispatch: ({ topic, payload, times }: Message, ctx) => tally(times, () => ctx.dispatch(topic, payload)),
  fail({ code, message, ...options }: { code: string; message: string }) {
    throw new Fault(code, message, options)
  },
  // What a handler throws is caught, and fails only its call. Nothing catches this.
  panic: () =>
    new Promise(() =>
      queueMicrotask(() => {
        throw new Error('probe panicked')
      }),
    ),
  spin(input: { iterations?: number } | null) {
    for (let left = input?.iterations ?? Infinity; left > 0; left--);
  },
  hog: ({ bytes }: { bytes: number }) => new Uint8Array(bytes).fill(1).length,
  random: () => Math.random(),
  config: (_, ctx) => ctx.config,
  seen: () => seen,
}

function act(action: Action | undefined, ctx: Ctx, fallback: unknown = null): unknown {
  return action && abilities[action.run]((action.input ?? fallback) as never, ctx)
}

async function phase(name: string, ctx: Ctx, config = ctx.config): Promise<void> {
  see({ kind: 'phase', phase: name })
  await act(config.phases?.[name], ctx)
}

/** The replacement for the value, as a list of one, if there is to be one. */
async function hook(when: string, capability: string, value: unknown, ctx: Ctx): Promise<unknown[]> {
  see({ kind: 'hook', when, capability, value })
  const action = ctx.config.hooks?.[when]
  const result = await act(action, ctx)
  return action?.run === 'echo' ? [result] : []
}

export default definePlugin<{ capabilities: object; config: Config }>({
  capabilities: new Proxy({}, { get: (_, id: string) => abilities[id.slice(id.lastIndexOf('.') + 1)] }),
  events: {
    '*'({ topic, payload, ...meta }, ctx) {
      see({ kind: 'event', topic, payload, meta })
      return act(ctx.config.events?.[topic], ctx, payload)
    },
  },
  hooks: {
    async before({ capability, input }, ctx) {
      for (const replaced of await hook('before', capability, input, ctx)) return { input: replaced }
    },
    async after({ capability, output }, ctx) {
      for (const replaced of await hook('after', capability, output, ctx)) return { output: replaced }
    },
  },
  init: (ctx) => phase('init', ctx),
  configure: (config, ctx) => phase('configure', ctx, config),
  start: (ctx) => phase('start', ctx),
  health: (ctx) => phase('health', ctx),
  stop: (ctx) => phase('stop', ctx),
  save: (ctx) => phase('save', ctx).then(() => count),
  restore(state: number, ctx) {
    count = state
    return phase('restore', ctx)
  },
})
