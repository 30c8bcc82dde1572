import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { Disposer } from '../kernel/scope.ts'
import { inBackground } from '../kernel/time.ts'
import { Fault } from '../wire/fault.ts'
import type { Tasks } from './preparation.thread.ts'

/** The largest binary takes about a tenth of each. */
const MAX_TIME_MS = 120_000
const MAX_HEAP_MB = 2048
/** Plugins tend to be loaded together, so the thread waits a moment for the next. */
const LINGER_MS = 3000

let worker: Worker | undefined
let dismiss: Disposer | undefined
let latest: Promise<unknown> = Promise.resolve()

/** Runs a task on the preparation thread, after those that came before. */
export function offThread<Task extends keyof Tasks>(
  task: Task,
  ...args: Parameters<Tasks[Task]>
): ReturnType<Tasks[Task]> {
  const result = latest.then(() => run(task, args))
  latest = result.catch(() => {})
  return result as ReturnType<Tasks[Task]>
}

async function run(task: keyof Tasks, args: unknown[]): Promise<unknown> {
  dismiss?.()
  worker ??= new Worker(new URL('../chunks/preparation.thread.js', import.meta.url), {
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    execArgv: [],
  })
  worker.ref()
  worker.postMessage({ task, args })
  const [{ value, fault }] = await once(worker, 'message', { signal: AbortSignal.timeout(MAX_TIME_MS) }).catch(
    (error) => {
      end()
      const reason = error.name === 'AbortError' ? `it took over ${MAX_TIME_MS / 1000} s` : error.message
      throw new Fault('invalid-plugin', `It could not be prepared: ${reason}.`)
    },
  )
  worker.unref()
  dismiss = inBackground(LINGER_MS, end)
  if (fault) throw Fault.fromJSON(fault)
  return value
}

function end(): void {
  void worker?.terminate()
  worker = undefined
}
