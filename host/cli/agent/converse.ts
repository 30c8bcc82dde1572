import type { AgentSession } from '../../agent/session.ts'
import type { TaskOutcome } from '../../agent/task.ts'
import { stringify } from '../../wire/json.ts'
import { note, print } from '../terminal.ts'
import { readLine } from './prompt.ts'
import { styled } from './style.ts'
import { View } from './view.ts'

const SIGNALS = ['SIGINT', 'SIGTERM'] as const

/** Runs one task. Ctrl-C cancels it, and a second one ends the process. */
export async function runTask(session: AgentSession, task: string | undefined, json = false): Promise<TaskOutcome> {
  const controller = new AbortController()
  const cancel = (): void => controller.abort()
  const view = json ? undefined : new View()
  for (const name of SIGNALS) process.once(name, cancel)
  try {
    const { signal } = controller
    const outcome = await session.run(task, { signal, onEntry: view?.onEntry, onProgress: view?.onProgress })
    if (view) view.end(outcome)
    else print(stringify(outcome))
    return outcome
  } finally {
    for (const name of SIGNALS) process.off(name, cancel)
  }
}

/** Takes tasks from the terminal until the person leaves. A new session begins with the first. */
export async function converse(resumed: AgentSession | undefined, open: () => AgentSession): Promise<void> {
  const history: string[] = []
  let session = resumed
  let isUnfinished = !!resumed?.unfinished
  note('Ctrl-C cancels a task, and Ctrl-D leaves.')
  for (;;) {
    if (isUnfinished) note('The last task is not done. An empty line goes on with it.')
    const line = await readLine(styled('bold', '> '), { history })
    if (line === undefined) return
    if (!line.trim() && !isUnfinished) continue
    session ??= open()
    await runTask(session, line.trim() || undefined)
    isUnfinished = session.unfinished
  }
}
