import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { conformance } from '../support/conformance.ts'
import { pluginFolder, ROOT, testHost } from '../support/host.ts'

const folder = conformance('json-schema')

test.skipIf(!folder)("the JSON Schema test suite, as a capability's input", async () => {
  const host = await testHost()
  const wrong = []
  const refused = {}
  let right = 0
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
    for (const { description, schema, tests } of JSON.parse(readFileSync(`${folder}/${file}`, 'utf8'))) {
      const manifest = { name: 'echo', capabilities: [{ id: 'echo.echo', input: schema }] }
      const plugin = await host
        .load(pluginFolder(manifest, join(ROOT, 'test/plugins/probe-rust/plugin.wasm')))
        .catch((fault) => {
          const reason = /expected (.*), received/.exec(fault.message)?.[1] ?? fault.message
          refused[reason] = (refused[reason] ?? 0) + tests.length
        })
      if (!plugin) continue
      for (const { description: name, data, valid } of tests) {
        const { fault } = await plugin.tryCall('echo.echo', data)
        if (fault?.code === (valid ? undefined : 'invalid-input')) right++
        else wrong.push(`${file}: ${description}: ${name}`)
      }
      await plugin.unload()
    }
  }
  expect({ right, wrong, refused }).toEqual({
    right: 1233,
    wrong: [],
    refused: {
      // These refer to documents on a server, and nothing is ever fetched.
      'a reference to a part of this schema': 13,
      'either "contains" or "unevaluatedItems" in one schema': 17,
    },
  })
})
