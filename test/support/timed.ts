import { readFileSync } from 'node:fs'

/** How long this thread has been ready to run while other processes had the cores, in milliseconds. Only Linux tells. */
const starved = () =>
  process.platform === 'linux' ? Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1]) / 1e6 : 0

/** The fields of what `work` resolves to, with the time that it took: `wall`, and `ms` less what a busy machine added. */
export async function timed(work) {
  const [start, before] = [performance.now(), starved()]
  const outcome = await work()
  const wall = performance.now() - start
  return { ...outcome, wall, ms: wall - (starved() - before) }
}
