import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { ROOT } from '../support/host.ts'

test('a few seconds of the soak give no wrong answer', async () => {
  // Its status also tells whether memory is flat, which so short a run cannot show.
  const running = promisify(execFile)(process.execPath, ['test/fuzz/soak.ts', '3'], { cwd: ROOT })
  const { stdout, stderr } = await running.catch((error) => error)
  expect(stdout, stderr).toMatch(/^0 wrong answers$/m)
  for (const kind of ['crashes', 'swaps', 'cancellations'])
    expect(stdout).toMatch(new RegExp(`^[1-9]\\d* ${kind}$`, 'm'))
})
