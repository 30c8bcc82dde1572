import { expect, test } from 'vitest'
import { folderWith } from '../project/folder.ts'
import { mortise, probe } from './mortise.ts'

const MANIFEST = `description: "Tells the weather\\n\\nIt asks for\\n  nothing\\e[2J"
depends: [{ name: places, version: ^1.2.0 }]
uses: [places.find]
emits: [weather.changed]
permissions: [kv, "net:*.example.com", "secret:KEY"]
limits: { memory: 32MiB }
config: { properties: { units: { enum: [metric, imperial] }, days: { type: array, items: { type: integer } } } }
`

// The plugin would panic if it were started.
const PROJECT = 'plugins: [{ name: forecast, path: one, config: { phases: { init: { run: panic } } } }]'
const inspect = (...args) =>
  mortise(['inspect', ...args], { cwd: folderWith({ ...probe('one', 'weather', MANIFEST), 'mortise.yaml': PROJECT }) })

test("a plugin is described in plain words, and its author's cannot pass for the host's", async () => {
  const { status, stdout } = await inspect('forecast')
  expect(status).toBe(0)
  const stable = stdout
    .replace(/\b[\da-f]{64}\b/, 'HASH')
    .replace(/^ {2}(weather\.(?!echo)|mortise:.*#(?!call$)).*\n/gm, '')
  expect(stable).toMatchInlineSnapshot(`
    "weather 1.0.0
      Tells the weather It asks for nothing\\u001b[2J

    It offers
      weather.echo (says that it may change things)

    It asks for
      net:*.example.com  reach any host under example.com
      secret:KEY         send the secret KEY
      use:places.find    call places.find

    With no grant, it may
      keep a key-value store of its own
      emit weather.changed

    It depends on
      places  ^1.2.0

    Its configuration is
      { units?: "metric" | "imperial", days?: list of integer }

    It imports
      mortise:plugin/registry@0.1.0#call

    How it runs
      One instance keeps its state, and takes calls in order.
      It limits itself to memory 32 MiB.
      Its binary is of the kind plugin, with the SHA-256 HASH
    "
  `)
})

test('--json gives the same facts as data', async () => {
  expect(JSON.parse((await inspect('one', '--json')).stdout)).toMatchObject({
    manifest: { name: 'weather' },
    asks: ['kv', 'net:*.example.com', 'secret:KEY', 'use:places.find'],
  })
})
