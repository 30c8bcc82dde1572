import { exportTrace } from '../journal/replay/export.ts'
import { replay } from '../journal/replay/replay.ts'
import { reportWords } from '../journal/replay/report.ts'
import { faultsOf, faultWords, treesOf, treeWords } from '../journal/replay/show.ts'
import { Fault } from '../wire/fault.ts'
import { stringify } from '../wire/json.ts'
import { printable } from '../wire/printable.ts'
import type { ReplayFlags } from './commands/replay.ts'
import { EXIT, note, print, UsageError } from './terminal.ts'

/** `mortise replay` for a recording of a host. */
export async function replayJournal(file: string, flags: ReplayFlags): Promise<void> {
  const { json, trace } = flags
  const unknown = (): Fault => new Fault('not-found', `${file} has no trace ${trace}. Without --trace, all are shown.`)
  if (flags.faults) {
    if (list(faultsOf(file, flags), json ? stringify : faultWords)) return
    if (trace && treesOf(file, flags).next().done) throw unknown()
    note('Nothing failed.')
  } else if (flags.show) {
    const found = list(treesOf(file, flags), (root) => (json ? stringify(root) : [...treeWords(root)].join('\n')))
    if (!found && trace) throw unknown()
  } else if (trace && flags.export !== undefined) {
    const holds = await exportTrace(file, trace, flags.export)
    const lines = [
      `Wrote ${flags.export}. Before you pass it on, know that it holds`,
      ...holds.map((one) => `  ${one}`),
    ]
    print(json ? stringify({ file: flags.export, holds }) : lines.map((line) => printable(line)).join('\n'))
  } else if (trace !== undefined) {
    throw new UsageError('--trace goes with --show, --faults or --export. A replay needs the calls before it too.')
  } else {
    const report = await replay(file, flags)
    if (report.differences.length > 0) process.exitCode = EXIT.fault
    print(json ? stringify(report) : reportWords(report, !!flags.with))
  }
}

/** Returns whether there was any. */
function list<T>(items: Iterable<T>, wordsFor: (item: T) => string): boolean {
  let found = false
  for (const item of items) {
    print(wordsFor(item))
    found = true
  }
  return found
}
