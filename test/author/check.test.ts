import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { mortise } from '../cli/mortise.ts'
import { folderWith } from '../project/folder.ts'
import { componentOf } from '../support/guest.ts'

const manifest = readFileSync('test/plugins/echo/manifest.yaml', 'utf8')
const binary = readFileSync('test/plugins/echo/plugin.wasm')

const check = (files, ...flags) =>
  mortise(['check', ...flags], { cwd: folderWith({ 'manifest.yaml': manifest, 'plugin.wasm': binary, ...files }) })
const edited = (from, to) => ({ 'manifest.yaml': manifest.replace(from, to) })
const added = (lines) => edited(/$/, lines)

test('a sound plugin passes, and what it asks for is listed', async () => {
  expect(await check(added('permissions: [kv, "net:example.com"]\n'), '--strict')).toEqual({
    status: 0,
    stdout: 'echo 0.1.0 has no errors. It asks for kv, net:example.com.\n',
    stderr: '',
  })
})

test.each([
  ['a misspelt field', edited('effects', 'efects'), /manifest.yaml:9: .*Did you mean effects/],
  ['a bad schema', edited('type: object', 'type: objekt'), /manifest.yaml:7: error: The schema is not valid/],
  [
    'a missing binary',
    edited('plugin.wasm', 'other.wasm'),
    /:4: error: .*other.wasm does not exist. Run mortise build/,
  ],
  ['a truncated binary', { 'plugin.wasm': binary.subarray(0, 5000) }, /:4: error: .*malformed/],
  ['a core module', { 'plugin.wasm': Buffer.from('\0asm\x01\0\0\0') }, /:4: error: .*core module/],
  [
    'another kind of component',
    { 'plugin.wasm': await componentOf('(module)', 'package a:b; world w {}') },
    /:6: error: The manifest has echo.echo, which the binary does not export/,
  ],
  ['a capability added after the build', added('  - echo.more\n'), /:10: error: .* built without echo.more/],
])('%s is an error', async (_, files, message) => {
  const { status, stdout, stderr } = await check(files)
  expect(stdout + stderr).toMatch(message)
  expect(status).toBe(1)
})

test.each([
  ['a changed schema', edited('required: [data], ', ''), /:6: warning: The schemas of echo.echo changed/],
  ['a new configuration', added('config: { type: object }\n'), /:10: warning: This schema changed/],
  ['a removed capability', edited(/capabilities:.*/s, ''), /warning: .* echo.echo, which is no longer declared/],
  ['a secret with nowhere to go', added('permissions: ["secret:KEY"]\n'), /:10: warning: .*Add net:HOST/],
  ['events that are never emitted', added('emits: [echo.done]\n'), /:10: warning: plugin.wasm never emits/],
  ['two versions', { 'package.json': '{"mortise":"echo.wasm","version":"0.2.0"}' }, /:2: warning: .* has 0.2.0/],
])('%s is a warning', async (_, files, message) => {
  const { status, stdout } = await check(files)
  expect(stdout).toMatch(message)
  expect(status).toBe(0)
})

test('--strict fails on a warning', async () => {
  expect((await check(added('emits: [echo.done]\n'), '--strict')).status).toBe(1)
})
