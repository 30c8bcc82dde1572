import type { KernelOptions } from '../kernel/kernel.ts'
import { takeTurnsBy } from '../kernel/time.ts'
import type { ServiceOptions } from './bundled.ts'

const agent = globalThis.navigator?.userAgent ?? ''

export const IS_WORKERD: boolean = agent === 'Cloudflare-Workers'
export const IS_BROWSER: boolean = agent.startsWith('Mozilla/')

/** Cloudflare ends a Worker at 128 MB, and by default after 30 s of computing, in which its clock has not moved. */
const WORKERD: KernelOptions = {
  limits: {
    // Under a second of usual code, and still within 30 s if every few instructions miss the cache.
    fuel: 5e8,
    // Two instances of this size leave half of the Worker's memory to the host and its values.
    memory: '32MiB',
    concurrency: 2,
    // A minute's worth may be spent at once, so it has to fit in one request too.
    fuelPerMinute: 5e8,
  },
  memory: '64MiB',
  // A timer ends with the request that set it.
  supervision: { health: Infinity },
}

/** Each job holds a timer, and at 10,000 timers workerd refuses the host its own. */
export const MAX_PENDING_JOBS: number | undefined = IS_WORKERD ? 100 : undefined

/** Storage that is kept in memory counts against a Worker's, and any plugin can fill it with the results of jobs. */
const STORAGE_IN_MEMORY = '8MiB'

/** No other runtime says how much memory there is. A page or a small server can spare this much. */
const ELSEWHERE: KernelOptions = { memory: '1GiB' }

/** The options, over the defaults of the runtime that this is. */
export function withDefaults(options: KernelOptions & ServiceOptions): KernelOptions {
  const isInMemory = !options.store || 'inMemory' in options.store
  const { limits, memory, supervision } = IS_WORKERD ? WORKERD : ELSEWHERE
  const given = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined)
  return {
    ...options,
    limits: { ...limits, ...(isInMemory && { storage: STORAGE_IN_MEMORY }), ...Object.fromEntries(given) },
    memory: options.memory ?? memory,
    supervision: { ...supervision, ...options.supervision },
  }
}

/** Chooses how plugins give the thread back. */
export function shareThread(): void {
  // A turn cannot be timed there, and a request that ended would take the line of waiters with it.
  if (IS_WORKERD) takeTurnsBy(undefined)
  else if (IS_BROWSER) takeTurnsBy(postTask)
}

let channel: MessageChannel | undefined
const tasks: (() => void)[] = []

/** A browser delays a chain of timers by 4 ms each, and in a hidden tab by a second. It does not delay messages. */
function postTask(task: () => void): void {
  if (!channel) {
    channel = new MessageChannel()
    channel.port1.onmessage = (): void => tasks.shift()?.()
  }
  tasks.push(task)
  channel.port2.postMessage(null)
}
