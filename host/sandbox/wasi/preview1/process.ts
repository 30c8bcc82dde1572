import type { Steps } from '../../../wire/awaitable.ts'
import { ARGUMENTS, environment, exit } from '../cli.ts'
import { clocks, milliseconds, nanoseconds, RESOLUTION } from '../clocks.ts'
import { refusal } from '../files.ts'
import { alwaysReady, type Pollable, poll } from '../poll.ts'
import { randomBytes } from '../random.ts'
import type { Wasi } from '../wasi.ts'
import { type Caller, failing, items, nothing, put, type Syscall, words } from './syscall.ts'

const REALTIME = 0
const SUBSCRIPTION = { size: 48, type: 8, clock: 16, timeout: 24, isAbsolute: 40 }
const CLOCK_EVENT = 0
const EVENT_SIZE = 32

const encoder = new TextEncoder()

/** The pair of functions through which a guest first asks how large a list of strings is, and then for the list. */
function strings(name: string, of: (wasi: Wasi) => string[]): Record<string, Syscall> {
  const encoded = (wasi: Wasi): Uint8Array[] => of(wasi).map((text) => encoder.encode(`${text}\0`))
  return {
    [`${name}_sizes_get`]({ wasi, memory }: Caller, countAt: number, sizeAt: number): void {
      const all = encoded(wasi)
      const size = all.reduce((sum, { length }) => sum + length, 0)
      memory.setU32(countAt, all.length)
      memory.setU32(sizeAt, size)
    },
    [`${name}_get`](caller: Caller, pointers: number, buffer: number): void {
      let at = buffer
      for (const [index, bytes] of encoded(caller.wasi).entries()) {
        caller.memory.setU32(pointers + 4 * index, at)
        put(caller, at, bytes)
        at += bytes.length
      }
    },
  }
}

function* pollOneoff(caller: Caller, list: number, events: number, count: number, countAt: number): Steps<void> {
  const { wasi, memory } = caller
  if (count === 0) throw refusal('EINVAL')
  const now = clocks(wasi)
  const subscriptions = items(caller, list, count, SUBSCRIPTION.size).map((at) => {
    const view = memory.view(at, SUBSCRIPTION.size, 8)
    const type = view.getUint8(at + SUBSCRIPTION.type)
    const pollable: Pollable = alwaysReady()
    if (type === CLOCK_EVENT) {
      const clock = view.getUint32(at + SUBSCRIPTION.clock, true) === REALTIME ? now.ms : now.monotonic
      const timeout = milliseconds(view.getBigUint64(at + SUBSCRIPTION.timeout, true))
      pollable.due = now.monotonic + timeout - (view.getUint8(at + SUBSCRIPTION.isAbsolute) & 1 ? clock : 0)
    }
    return { pollable, event: words(view.getBigUint64(at, true), type << 16, type === CLOCK_EVENT ? 0 : 1, 0) }
  })
  const pollables = subscriptions.map(({ pollable }) => pollable)
  const ready = yield* poll(wasi, pollables)
  for (const [place, index] of ready.entries()) put(caller, events + place * EVENT_SIZE, subscriptions[index].event)
  memory.setU32(countAt, ready.length)
}

export const PROCESS: Record<string, Syscall> = {
  ...strings('args', () => ARGUMENTS),
  ...strings('environ', (wasi) => environment(wasi).map((pair) => pair.join('='))),
  clock_res_get: (caller, _, at: number) => put(caller, at, words(RESOLUTION)),
  clock_time_get(caller, clock: number, _, at: number): void {
    const { ms, monotonic } = clocks(caller.wasi)
    put(caller, at, words(nanoseconds(clock === REALTIME ? ms : monotonic)))
  },
  random_get: (caller, at: number, length: number) => put(caller, at, randomBytes(caller.wasi, length)),
  poll_oneoff: pollOneoff,
  proc_exit: ({ wasi }, status: number) => exit(wasi, status),
  proc_raise: failing('ENOTSUP'),
  sched_yield: nothing,
  sock_accept: failing('EACCES'),
  sock_recv: failing('EACCES'),
  sock_send: failing('EACCES'),
  sock_shutdown: failing('EACCES'),
}
