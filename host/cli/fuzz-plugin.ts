import { join } from 'node:path'
import { createHost } from '../create-host.ts'
import { type Finding, fuzzPlugin } from '../fuzz/author/fuzz-plugin.ts'
import { stepWords } from '../fuzz/author/scenario.ts'
import type { Campaign } from '../fuzz/campaign.ts'
import type { Package } from '../kernel/driver.ts'
import { parseLimits } from '../kernel/limits.ts'
import { expand } from '../project/discover.ts'
import { openProject } from '../project/open.ts'
import { overrideNamed } from '../project/overrides.ts'
import { findEntry } from '../project/start.ts'
import type { TestOptions } from '../testing/setup.ts'
import { stringify } from '../wire/json.ts'
import { printable } from '../wire/printable.ts'
import { clip, counted } from '../wire/problem.ts'
import type { FuzzFlags } from './commands/fuzz.ts'
import { Progress } from './progress.ts'
import { EXIT, note, print } from './terminal.ts'

/** `mortise fuzz PLUGIN`. */
export async function searchPlugin(word: string, campaign: Campaign, flags: FuzzFlags): Promise<void> {
  const [plugin, options] = await find(word, flags)
  const progress = new Progress()
  note(`Fuzzing ${plugin.manifest.name}, with --seed ${campaign.seed}.`)
  const report = await fuzzPlugin(plugin, options, {
    ...campaign,
    out: flags.out || join('.mortise', 'fuzz'),
    onProgress: (runs, findings) => progress.show(`${counted(runs, 'run')}, ${counted(findings, 'finding')}`),
    onFinding(finding): void {
      progress.clear()
      if (!flags.json) print(findingWords(finding))
    },
  })
  progress.clear()
  const { runs, steps, findings, unreached } = report
  if (findings.length > 0) process.exitCode = EXIT.fault
  if (unreached.length > 0)
    note(`warning: never tried: ${unreached.join(', ')}. Search for longer, or add examples to the schema.`)
  const summary = `${counted(findings.length, 'finding')} in ${counted(runs, 'run')} of ${counted(steps, 'step')} in all.`
  print(flags.json ? stringify({ seed: campaign.seed, ...report }) : summary)
}

/** The plugin, with the configuration and limits that it has in the project, and none of the project's folders. */
async function find(word: string, flags: FuzzFlags): Promise<[Package & { path: string }, TestOptions]> {
  const project = flags.project === false ? undefined : await openProject(flags.project)
  const host = await createHost()
  try {
    const entry = await findEntry(host, word, expand(project?.plugins ?? []))
    const plugin = await host.kernel.loader.open(entry.path as never, {})
    // Nothing real is behind a grant here, so the plugin has all that it declares unless the flags say less.
    const overrides = { grant: flags.grant ?? ['all'], config: flags.config }
    const { grant, config } = overrideNamed({ ...entry, name: undefined, grant: [] }, overrides, plugin.manifest)
    const { fuel, memory, timeout, placement = entry.placement } = flags
    const limits = { ...project?.limits, ...entry.limits, ...parseLimits({ fuel, memory, timeout }) }
    return [
      { ...plugin, path: entry.path },
      { grant, config, limits, placement },
    ]
  } finally {
    await host.close()
  }
}

function findingWords({ kind, name, message, steps, journal }: Finding): string {
  const lines = [
    ...clip(message, 1000).split('\n'),
    ...steps.map((step, index) => `${index + 1}. ${stepWords(step)}`),
    journal ? `mortise replay ${journal}` : 'It did not happen a second time, so there is no journal.',
  ]
  return `${kind} in ${name}\n${lines.map((line) => `  ${printable(line)}\n`).join('')}\n`
}
