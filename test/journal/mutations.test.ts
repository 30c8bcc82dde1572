// A journal may come from a stranger. Whatever is in its fields, the answer is a report or a Fault.
import { writeFileSync } from 'node:fs'
import { replayTest } from 'mortise/testing'
import { expect, test } from 'vitest'
import { faultsOf, faultWords, treesOf, treeWords } from '../../host/journal/replay/show.ts'
import { guest } from '../support/guest.ts'
import { pluginFolder } from '../support/host.ts'
import { linesOf, recorded } from './recorded.ts'

const ODD = [undefined, null, -1, 'text', [null], { toString: 1 }]

test('each field of each entry may be anything', async () => {
  const invoke = '(drop (call $emit (text "app.ran") (input))) (return (call $call (text "kv.get") (input)))'
  const build = async (body) =>
    pluginFolder({ name: 'app', capabilities: ['app.run'], emits: ['app.ran'], permissions: ['kv'] }, await guest(body))
  const other = await build(`(nop) ${invoke}`)
  const file = await recorded(async (host) => {
    await host.load(await build(invoke))
    await host.tryCall('app.run', 1)
  })
  const lines = linesOf(file)
  const uses = [
    () => replayTest(file),
    () => replayTest(file, { with: other }),
    async () => [...treesOf(file, {})].flatMap((root) => [...treeWords(root)]),
    async () => [...faultsOf(file, {})].map(faultWords),
  ]
  const errors = new Set()
  const kinds = new Map(lines.map((line, index) => [`${line.type} ${line.op}`, index]))
  for (const index of [...kinds.values(), lines.findLastIndex(({ type, fault }) => type === 'exit' && fault)]) {
    const line = lines[index]
    const paths = Object.entries(line).flatMap(([key, value]) => [
      [key],
      ...(['fault', 'limits', 'settings'].includes(key) ? Object.keys(value).map((inner) => [key, inner]) : []),
    ])
    for (const [key, inner] of paths) {
      for (const odd of ODD) {
        const changed = { ...line, [key]: inner ? { ...line[key], [inner]: odd } : odd }
        writeFileSync(
          file,
          lines
            .with(index, changed)
            .map((one) => `${JSON.stringify(one)}\n`)
            .join(''),
        )
        for (const use of uses) {
          await use().catch((error) => error.name === 'Fault' || errors.add(`${line.type}.${key}: ${error.message}`))
        }
      }
    }
  }
  expect([...errors]).toEqual([])
})
