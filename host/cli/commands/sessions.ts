import { resolve } from 'node:path'
import type { Command } from 'commander'
import { type Found, type SessionSummary, Sessions, sessionsIn, wordsIn } from '../../agent/sessions/sessions.ts'
import { positiveCount } from '../../project/agent-field.ts'
import { dataDirOf } from '../../project/open.ts'
import { Fault } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { printable } from '../../wire/printable.ts'
import { counted } from '../../wire/problem.ts'
import { entryWords } from '../agent/entry-words.ts'
import { oneLine, totalsWords } from '../agent/style.ts'
import { projectIfTrusted } from '../agent/trust.ts'
import { addProjectFlag, flagValue } from '../flags.ts'
import { note, print } from '../terminal.ts'

interface Flags {
  project?: string
  dataDir?: string
  json?: boolean
  step?: number
  request?: boolean
}

type Action = (sessions: Sessions, flags: Flags, argument: string) => unknown

export default (parent: Command): void => {
  parent.description("list, show, search and fork the agent's sessions")
  const define = (usage: string, description: string, action: Action): Command =>
    addProjectFlag(parent.command(usage, { isDefault: usage === 'list' }))
      .description(description)
      .option('--data-dir <dir>', 'the data folder that holds the sessions')
      .option('--json', 'print JSON, one value on each line')
      .action(async function (this: Command) {
        const flags = this.opts<Flags>()
        const dataDir = flags.dataDir ?? dataDirOf(await projectIfTrusted(flags.project))
        await action(new Sessions(sessionsIn(resolve(dataDir))), flags, this.args[0])
      })
  const step = flagValue(positiveCount)

  define('list', 'list them, the latest first', (sessions, flags) =>
    printAll(sessions.list(), flags, summaryWords, `There are no sessions in ${sessions.folder}.`),
  )
  define('show <id>', 'show one, step by step', show)
    .option('--step <n>', 'only this step', step)
    .option('--request', 'print what the model was sent, in that step or the last')
  define('search <text>', 'find messages, calls and results', (sessions, flags, text) =>
    printAll(
      sessions.search(text),
      flags,
      (found) => foundWords(found, around(wordsIn(found.entry), text)),
      'Nothing matches.',
    ),
  )
  define('changed <path>', 'find the steps that changed a file', (sessions, flags, path) =>
    printAll(
      sessions.changes(path),
      flags,
      (found) => foundWords(found, entryWords(found.entry)),
      'No step changed it.',
    ),
  )
  define('fork <id>', 'copy one, and print the id of the copy', async (sessions, { step, json }, id) => {
    const session = await sessions.fork(id, step)
    print(json ? stringify({ session }) : session)
  }).option('--step <n>', 'up to the end of this step (default: the last)', step)
}

function show(sessions: Sessions, flags: Flags, id: string): void {
  const isWanted = ({ step }: { step: number }): boolean => step === (flags.step ?? step)
  if (flags.request) {
    let last: object | undefined
    for (const one of sessions.requests(id)) if (isWanted(one)) last = one.request
    if (!last) throw new Fault('not-found', `The model answered no request in that ${flags.step ? 'step' : 'session'}.`)
    print(stringify(last, flags.json ? undefined : 2))
    return
  }
  if (!flags.json) {
    const { file, steps, usage } = sessions.summary(id)
    print(`${printable(file)}\n${totalsWords(steps, usage)}\n`)
  }
  for (const found of sessions.entries(id)) {
    if (!isWanted(found)) continue
    const words = entryWords(found.entry)
    // Later lines are indented, so that none can pass for an entry.
    const lines = printable(words ?? '', { multiline: true })
      .trimEnd()
      .replaceAll('\n', `\n${' '.repeat(16)}`)
    if (flags.json) print(stringify(found))
    else if (words) print(`${String(found.step).padStart(4)} ${found.entry.type.padEnd(10)} ${lines}`)
  }
}

function printAll<T>(items: Iterable<T>, { json }: Flags, wordsFor: (item: T) => string, ifNone: string): void {
  let count = 0
  for (const item of items) {
    print(json ? stringify(item) : wordsFor(item))
    count++
  }
  if (count === 0) note(ifNone)
}

function summaryWords({ id, updated, state, steps, task }: SessionSummary): string {
  // Swedish dates are ISO dates, in local time.
  const time = new Date(updated).toLocaleString('sv').slice(0, 16)
  return `${id}  ${time}  ${oneLine(state).padEnd(11)} ${counted(steps, 'step').padStart(10)}  ${oneLine(task, 60)}`
}

function foundWords({ session, step, entry }: Found, words = ''): string {
  return `${session}  step ${step}  ${entry.type}  ${oneLine(words, 120)}`
}

function around(words: string, text: string): string {
  return words.slice(Math.max(0, words.toLowerCase().indexOf(text.toLowerCase()) - 30))
}
