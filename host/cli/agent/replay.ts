import { replaySession } from '../../agent/replay.ts'
import { stringify } from '../../wire/json.ts'
import { printable } from '../../wire/printable.ts'
import { counted } from '../../wire/problem.ts'
import type { Replayer } from '../commands/replay.ts'
import { EXIT, print, UsageError } from '../terminal.ts'

/** `mortise replay` for an agent's session. */
export const replay: Replayer = async (file, { with: loops = [], until, placement, json, ...others }) => {
  const [other] = Object.keys(others)
  if (other) throw new UsageError(`--${other} is for a recording. To read a session, use mortise sessions show.`)
  if (loops.length > 1) throw new UsageError('Only the loop of a session runs again, so give --with once.')
  const report = await replaySession(file, { loop: loops[0]?.replace(/^[\w-]+=/, ''), until, placement })
  const { steps, difference } = report
  if (difference) process.exitCode = EXIT.fault
  const same = `${counted(steps, 'step')} went the same way, with no model and no tool.`
  print(
    json ? stringify(report) : printable(difference ? `Step ${difference.step} differs. ${difference.message}` : same),
  )
}
