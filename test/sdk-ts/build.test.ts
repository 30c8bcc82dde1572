import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { testPlugin } from 'mortise/testing'
import { afterAll, expect, test } from 'vitest'
import { build, MANIFEST, project, ROOT, removeProjects, run } from './project.ts'

afterAll(removeProjects)

test.each([
  [
    'a Node built-in',
    "\nimport fs from 'node:fs'\nexport default { start: fs.open }",
    /src\/index.ts:2: node:fs is built into Node/,
  ],
  ['a missing package', "export { default } from 'not-installed'", /not-installed.*npm install/],
  ['a syntax error', '\n\nexport default {', /src\/index.ts:3: /],
  ['no default export', 'export const plugin = {}', /has no default export/],
  ['await at the top level', 'await 1\nexport default {}', /src\/index.ts:1: .*Move this into start/],
  [
    'a timer at the top level',
    '\nsetTimeout(() => {})\nexport default {}',
    /src\/index.ts:2: .*A timer needs the host/,
  ],
])('%s fails the build, and says why', async (_, source, message) => {
  await expect(build({ 'src/index.ts': source })).rejects.toThrow(message)
})

test('packages are bundled, and the binary imports no WASI', async () => {
  const dir = await build({
    'manifest.yaml': `${MANIFEST}capabilities: [demo.shout]`,
    'node_modules/shout/index.js': 'module.exports = async (text) => text.toUpperCase() + process.env.NODE_ENV',
    'src/index.ts': "import shout from 'shout'\nexport default { capabilities: { 'demo.shout': shout } }",
  })
  const plugin = await testPlugin(dir)
  expect(await plugin.call('demo.shout', 'in ')).toBe('IN production')
  await plugin.close()
  const { transpileBytes } = await import('@bytecodealliance/jco-transpile')
  const { imports } = await transpileBytes(readFileSync(join(dir, 'plugin.wasm')), { name: 'demo' })
  expect(imports.sort()).toEqual(['mortise:plugin/bus', 'mortise:plugin/registry'])
})

const TSCONFIG = JSON.stringify({
  compilerOptions: {
    strict: true,
    noEmit: true,
    module: 'preserve',
    target: 'es2024',
    skipLibCheck: true,
    allowImportingTsExtensions: true,
  },
})

test('types come from the manifest, for handlers, calls and embedders', async () => {
  const manifest = `${MANIFEST}
capabilities:
  - id: demo.size
    input: { type: object, required: [text], properties: { text: { type: string } } }
    output: { type: integer }
  - demo.loose
config: { type: object, properties: { unit: { enum: [bytes, letters], default: bytes } } }`
  const source = `
    import { definePlugin } from 'mortise/sdk'
    const loose = { 'demo.loose': (input: { mine: true }) => input.mine }
    export default definePlugin({
      capabilities: { ...loose, 'demo.size': async ({ text }, ctx) => ctx.config.unit.length + (await ctx.call('demo.size', { text })) },
      events: { 'a.b': (_, ctx) => ctx.call<string>('other.thing', 1).then((text) => text.length) },
    })
    // @ts-expect-error
    definePlugin({ capabilities: { ...loose, 'demo.size': ({ text }) => text } })
    // @ts-expect-error
    definePlugin({ capabilities: { ...loose, 'demo.size': (input: { text: string; more: number }) => input.more } })
    // @ts-expect-error
    definePlugin({ capabilities: loose })
    // @ts-expect-error
    definePlugin({ start: (ctx) => ctx.config.unit === 'words' })
    // @ts-expect-error
    definePlugin({ start: (ctx) => ctx.call('demo.size', { text: 1 }) })`
  const embedder = `
    import { createHost } from 'mortise'
    const host = await createHost()
    export const size: number = await host.call('demo.size', { text: '' })
    // @ts-expect-error
    host.call('demo.size', { text: 1 })`
  const files = { 'manifest.yaml': manifest, 'tsconfig.json': TSCONFIG, 'app.ts': embedder }
  await build({ ...files, 'src/index.ts': source })
  const wrong = source.replace('// @ts-expect-error', '')
  await expect(build({ ...files, 'src/index.ts': wrong })).rejects.toThrow(/src\/index.ts\(9,\d+\).*'string'/s)
})

test.each([
  ...['audit_sink', 'calculator', 'health', 'knowledge', 'notes', 'weather'].map((name) => `plugins/${name}`),
  'test/plugins/probe-ts',
])('%s has no type errors', async (path) => {
  const dir = project({ 'tsconfig.json': TSCONFIG })
  cpSync(join(ROOT, path, 'src'), join(dir, 'src'), { recursive: true })
  await expect(run('node_modules/typescript/bin/tsc', ['-p', dir])).resolves.toBeUndefined()
})
