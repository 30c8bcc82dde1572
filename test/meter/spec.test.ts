import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { conformance } from '../support/conformance.ts'
import { runScript, type Tally } from './spec-runner.ts'

const folder = conformance('wasm-spec')
const scripts = folder ? readdirSync(folder).filter((name) => name.endsWith('.wast')) : []

describe.skipIf(!folder)('a metered module does what the original does, or is refused by name', () => {
  const tally: Tally = { metered: 0, refused: {}, rejected: 0, alike: 0, skipped: 0, differences: [] }
  afterAll(() => console.log(`${scripts.length} scripts of the WebAssembly specification:`, tally))

  test.each(scripts)('%s', async (name) => {
    await runScript(readFileSync(join(folder, name), 'utf8'), tally)
    expect(tally.differences.splice(0)).toEqual([])
  })

  test('only features outside the supported set are refused', () => {
    const unsupported = /^(GC types|typed function references( or GC types)?|64-bit (memory|tables)|relaxed SIMD)$/
    const [major] = process.versions.node.split('.').map(Number)
    const lacking =
      major < 24
        ? [
            'multiple memories',
            'extended constants',
            'constants that read its own globals',
            'exceptions with try_table',
          ]
        : []
    expect(Object.keys(tally.refused).filter((name) => !unsupported.test(name) && !lacking.includes(name))).toEqual([])
    expect(tally.alike).toBeGreaterThan(30_000)
  })
})
