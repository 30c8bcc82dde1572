import type { ReplayOptions } from '../journal/replay/replay.ts'
import type { Report } from '../journal/replay/report.ts'
import { Fault } from '../wire/fault.ts'

export interface ReplayTestOptions extends Omit<ReplayOptions, 'with'> {
  /** The build under test, or several. Without one, the recorded binaries run. */
  with?: string | string[]
}

/**
 * Replays a journal, and rejects with both sides of each difference. A journal that runs no plugin fails too.
 *
 * @example
 * test('orders go as they did', () => replayTest('test/order.jsonl', { with: '.' }))
 */
export async function replayTest(file: string, options: ReplayTestOptions = {}): Promise<Report> {
  const { replay } = await import('../journal/replay/replay.ts')
  const { reportWords } = await import('../journal/replay/report.ts')
  const builds = [options.with ?? []].flat()
  const report = await replay(file, { ...options, with: builds })
  if (report.differences.length > 0) {
    throw new Fault('failed', reportWords(report, builds.length > 0), { details: report })
  }
  if (report.replayed === 0) {
    throw new Fault('invalid-input', [`${file} ran no plugin, so it tests nothing.`, ...report.notes].join('\n'))
  }
  return report
}
