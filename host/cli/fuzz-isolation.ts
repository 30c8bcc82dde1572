import type { Campaign } from '../fuzz/campaign.ts'
import { casesIn, fuzzIsolation, type IsolationReport } from '../fuzz/isolation/fuzz-isolation.ts'
import { KINDS } from '../fuzz/isolation/kinds.ts'
import { printable } from '../wire/printable.ts'
import { counted } from '../wire/problem.ts'
import type { FuzzFlags } from './commands/fuzz.ts'
import { Progress } from './progress.ts'
import { EXIT, note, print } from './terminal.ts'

/** `mortise fuzz --isolation`. */
export async function searchIsolation(campaign: Campaign, { only = KINDS, from = 0, json }: FuzzFlags): Promise<void> {
  const { seed } = campaign
  const progress = new Progress()
  note(`Testing the isolation on Node ${process.versions.node}, with --seed ${seed}.`)
  const onProgress = (cases: number): void => progress.show(counted(cases, 'case'))
  const report = await fuzzIsolation({ ...campaign, from, kinds: [...new Set(only)], onProgress })
  progress.clear()
  if (report.breach) process.exitCode = EXIT.fault
  print(
    json ? JSON.stringify({ seed, seconds: progress.seconds, ...report }) : reportWords(report, seed, progress.seconds),
  )
}

function reportWords(report: IsolationReport, seed: number, seconds: number): string {
  const { cases, reached, breach } = report
  const lines = Object.entries(cases).map(([kind, count]) => `${String(count).padStart(9)} ${kind}`)
  const functions = Object.entries(reached).filter(([what]) => what.startsWith('calls of '))
  const called = functions.filter(([, count]) => count > 0)
  if (functions.length > 0)
    lines.push(`The guests called ${called.length} of the ${functions.length} functions that they import.`)
  lines.push(`${counted(casesIn(report), 'case')} ran clean in ${seconds} s.`)
  if (breach) {
    const { kind, number, message } = breach
    const again = `mortise fuzz --isolation --seed ${seed} --only ${kind} --from ${number} --runs 1`
    lines.push(
      '',
      `Case ${number} (${kind}) failed. ${printable(message, { multiline: true })}`,
      `To run it again: ${again}`,
    )
  }
  return lines.join('\n')
}
