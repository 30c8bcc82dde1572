import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createHost } from '../../../create-host.ts'
import { exportTrace } from '../../../journal/replay/export.ts'
import { replay } from '../../../journal/replay/replay.ts'
import { reportWords } from '../../../journal/replay/report.ts'
import { faultsOf, faultWords, treesOf, treeWords } from '../../../journal/replay/show.ts'
import { toJson } from '../../../wire/json.ts'
import { anyValue } from '../../values.ts'
import { insistOnClearWords, unlessRefused } from '../breach.ts'
import { guest } from '../guests/assemble.ts'
import { pluginIn } from '../guests/plugin-folder.ts'
import type { Case, Lab } from '../lab.ts'
import { promptly } from '../vitals.ts'
import { mutateText, mutateTree } from './mutate.ts'

const TRACE = 'taped'

/** Records a short life with a host call, an event and a fault, and gives the file and its entries. */
async function record({ folder }: Lab): Promise<{ file: string; entries: unknown[] }> {
  const file = join(folder, 'journal.jsonl')
  const host = await createHost({ dataDir: join(folder, 'recorded'), record: file, onLog(): void {} })
  const invoke = '(drop (call $emit (text "taped.said") (input))) (return (call $call (text "random.bytes") (input)))'
  const manifest = { name: 'taped', capabilities: ['taped.run'], emits: ['taped.said'], listens: ['taped.said'] }
  await host.load(pluginIn(join(folder, 'taped'), manifest, await guest(invoke)), { placement: 'sync' })
  for (const length of [0, 'many'])
    await host.tryCall('taped.run', { length }, { traceId: TRACE }).then(() => host.settled())
  await host.close()
  return {
    file,
    entries: readFileSync(file, 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  }
}

export const journalCase: Case = async (random, lab) => {
  const { file, entries } = await lab.once(record)
  const linesOf = (changed: unknown): string =>
    [changed]
      .flat()
      .map((entry) => `${JSON.stringify(entry)}\n`)
      .join('')
  const source = random.chance(0.8)
    ? linesOf(mutateTree(entries, random, () => toJson(anyValue(random, 1))))
    : mutateText(linesOf(entries), random, ['\n', '"', '[', '9', '-', 'null', '\0'])
  // A journal names the files beside it. With no separator in it, it can name none that is elsewhere.
  writeFileSync(file, source.replace(/\/|\\(\\|u00[25][fc])/gi, '_'))
  await promptly(async () => {
    await unlessRefused(() => [...faultsOf(file, {})].map(faultWords))
    await unlessRefused(() => [...treesOf(file, {})].map((tree) => [...treeWords(tree)]))
    const report = await unlessRefused(async () => reportWords(await replay(file), false))
    if (report) lab.note('mutated journals that replayed')
    insistOnClearWords(report ?? '')
    const target = join(lab.folder, 'exported.jsonl')
    if (await unlessRefused(() => exportTrace(file, TRACE, target))) lab.note('mutated journals that were exported')
    rmSync(target, { force: true })
  })
}
