import minVersion from 'semver/ranges/min-version.js'
import type { Host } from '../index.ts'
import type { Middleware } from '../kernel/calls/path.ts'
import { isServiceId, type Manifest } from '../kernel/manifest.ts'
import { after } from '../wire/awaitable.ts'
import { Fault } from '../wire/fault.ts'

/** A function of a call's input, or else the output itself. For `http.fetch`, the output may be a `Response`. */
// biome-ignore lint/suspicious/noExplicitAny: a test knows the input, and should not have to spell its type
export type Fake = ((input: any) => unknown) | object | string | number | bigint | boolean | null

/** By the id of a service, or of another plugin's capability. */
export type Fakes = Record<string, Fake>

/** Answers in a provider's place. The grant and the input have been checked by then, as for a real one. */
export function answerWith(fakes: Fakes, network: boolean): Middleware {
  return (call, next) => {
    const { capability, input } = call
    if (Object.hasOwn(fakes, capability)) {
      const fake = fakes[capability]
      return after(typeof fake === 'function' ? fake(input) : fake, (output) =>
        output instanceof Response ? fetched(output, input as { url: string }) : (output ?? null),
      )
    }
    if (capability !== 'http.fetch' || network) return next(call)
    throw new Fault('unavailable', "A test has no network. Add fakes: { 'http.fetch': ... }, or network: true.")
  }
}

/** Hides the machine's own variables, which would make a test pass in one place and fail in another. */
export function onlyVariables(env: Record<string, string>): Middleware {
  const given = ([name]: [string, unknown?]): boolean => Object.hasOwn(env, name)
  return (call, next) => {
    if (call.capability === 'env.get' && !given([(call.input as { name: string }).name])) return null
    if (call.capability !== 'env.list') return next(call)
    return after(next(call), (all) => Object.fromEntries(Object.entries(all as object).filter(given)))
  }
}

async function fetched(response: Response, { url }: { url: string }): Promise<object> {
  // A copy, since one response may be the answer to many requests.
  const body = new Uint8Array(await response.clone().arrayBuffer())
  return { status: response.status, headers: Object.fromEntries(response.headers), url, body }
}

/** Adds empty plugins for the dependencies that are not loaded, and a provider for each fake that has none. */
export async function standIn(host: Host, { depends }: Manifest, fakes: Fakes): Promise<void> {
  const loaded = new Set(host.plugins().map(({ name }) => name))
  for (const { name, version } of depends) {
    if (!loaded.has(name)) await host.use({ name, version: minVersion(version)?.version })
  }
  const provided = new Set(host.capabilities().map(({ id }) => id))
  const missing = Object.keys(fakes).filter((id) => !isServiceId(id) && !provided.has(id))
  if (!missing.length) return
  await host.use({
    name: 'mortise-fakes',
    start(ctx): void {
      for (const id of missing) ctx.provide(id, () => null)
    },
  })
}
