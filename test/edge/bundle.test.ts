import { existsSync, globSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { createHost } from 'mortise/edge'
import { expect, onTestFinished, test } from 'vitest'
import { pluginFolder, probeFolder } from '../support/host.ts'
import { appFrom, buildWithEsbuild, DENO, MORTISE, ROOT, run, startWorkerd } from './runtimes.ts'

const MARKDOWN = join(ROOT, 'plugins/markdown')

const RENDER = `import { createHost } from 'mortise/edge'
  import { markdown } from './bundle/index.js'
  async function render() {
    const host = await createHost()
    await host.load(markdown)
    return host.call('markdown.render', { text: '# Hi' })
  }
`

function app() {
  const folder = appFrom('test/edge/app')
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const mortise = (...args: string[]) => run([process.execPath, MORTISE, ...args], folder).catch((failed) => failed)
  const bundle = (...args: string[]) => mortise('bundle', '--out', 'bundle', ...args)
  const write = (file: string, text: string) => writeFileSync(join(folder, file), text)
  return { folder, mortise, bundle, write }
}

/** For a browser, where an import of Node's is an error. */
async function minified(contents: string): Promise<Uint8Array> {
  const stdin = { contents, resolveDir: ROOT }
  const { outputFiles, warnings } = await build({ stdin, bundle: true, minify: true, format: 'esm', write: false })
  expect(warnings).toEqual([])
  return outputFiles[0].contents
}

test('without plugins, mortise/edge is at most 50 KB, minified and gzipped', async () => {
  expect(gzipSync(await minified("export * from 'mortise/edge'")).length).toBeLessThanOrEqual(50_000)
})

test('no entry point of the edge imports anything of Node', async () => {
  const parts = readdirSync(join(ROOT, 'host/edge/parts')).map((file) => `parts/${file.slice(0, -3)}`)
  const exports = [...parts, 'journal', 'server', 'stores'].map(
    (name, at) => `export * as p${at} from 'mortise/edge/${name}'`,
  )
  expect(await minified(exports.join('\n'))).not.toHaveLength(0)
})

test('esbuild takes a bundle for workerd and for other runtimes, and drops the plugin that is not imported', async () => {
  const { folder, bundle, write } = app()
  await bundle(MARKDOWN, probeFolder('unused'))
  write('script.js', `${RENDER} console.log(await render())`)
  write('worker.js', `${RENDER} export default { fetch: async () => new Response(await render()) }`)
  write('wrangler.json', '{ "compatibility_date": "2026-10-01" }')
  expect(await buildWithEsbuild(join(folder, 'script.js'), join(folder, 'out/script.js'))).toEqual([])
  expect(await buildWithEsbuild(join(folder, 'worker.js'), join(folder, 'worker/worker.js'), true)).toEqual([])

  expect(readFileSync(join(folder, 'out/script.js'), 'utf8')).not.toContain('unused.echo')
  expect((await run([...DENO, '--allow-read', 'out/script.js'], folder)).stdout).toContain('<h1>Hi</h1>')
  const { origin, close } = await startWorkerd(folder)
  onTestFinished(() => void close())
  expect(await (await fetch(origin)).text()).toBe('<h1>Hi</h1>\n')
})

test('a bundle types its calls', async () => {
  const { folder, bundle, write } = app()
  await bundle(MARKDOWN)
  const lines = ['const html: string = await render()', '// @ts-expect-error', 'const count: number = await render()']
  write('typed.ts', [RENDER, ...lines].join('\n'))
  const tsc = [process.execPath, join(ROOT, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict']
  const { stdout } = await run([...tsc, '--module', 'nodenext', 'typed.ts'], folder).catch((failed) => failed)
  expect(stdout).toBe('')
})

test('TypeScript plugins share one copy of their engine, and nothing else', async () => {
  const { folder, bundle, write } = app()
  await bundle(join(ROOT, 'plugins/run_js'), join(ROOT, 'test/plugins/probe-ts'))
  const modules = globSync(join(folder, 'bundle/code/*.wasm')).map((file) => readFileSync(file, 'base64'))
  expect(new Set(modules).size).toBe(modules.length)

  write(
    'worker.js',
    `import { createHost } from 'mortise/edge'
    import plugins from './bundle/index.js'
    export default { async fetch() {
      const host = await createHost()
      await host.loadAll(plugins)
      return Response.json([await host.call('run_js', { code: '6 * 7' }), await host.call('probe.echo', 'hi')])
    } }`,
  )
  write('wrangler.json', '{ "compatibility_date": "2026-10-01" }')
  await buildWithEsbuild(join(folder, 'worker.js'), join(folder, 'worker/worker.js'), true)
  const { origin, close } = await startWorkerd(folder)
  onTestFinished(() => void close())
  expect(await (await fetch(origin)).json()).toEqual(['42', 'hi'])
}, 120_000)

test('a packed plugin can be bundled, and a new bundle replaces the old one', async () => {
  const { folder, mortise, bundle } = app()
  await bundle(probeFolder('earlier'))
  await mortise('pack', MARKDOWN, '--out', 'packed.wasm')
  expect(await bundle('packed.wasm')).toEqual({ stdout: 'Bundled markdown in bundle.\n', stderr: '' })
  expect(readdirSync(join(folder, 'bundle/plugins')).sort()).toEqual(['markdown.d.ts', 'markdown.js'])
})

test.each([
  ['nothing', () => [], 2, 'There is nothing to bundle'],
  ['a missing plugin', () => ['nowhere'], 1, 'nowhere'],
  ['a broken binary', () => [pluginFolder({ name: 'bad' }, Uint8Array.of(1, 2))], 1, 'plugin.wasm'],
  ['two of one name', () => [probeFolder('twin'), probeFolder('twin')], 1, 'is named twin'],
])('bundling %s is refused, and writes nothing', async (_, plugins, code, message) => {
  const { folder, bundle } = app()
  expect(await bundle(...plugins())).toMatchObject({ code, stderr: expect.stringContaining(message) })
  expect(existsSync(join(folder, 'bundle'))).toBe(false)
})

test('a bundle that has since become a project is left alone', async () => {
  const { folder, mortise, bundle } = app()
  await bundle(MARKDOWN)
  writeFileSync(join(folder, 'bundle/mortise.yaml'), '')
  await mortise('add', MARKDOWN, '--project', 'bundle')
  expect(await bundle(MARKDOWN)).toMatchObject({ code: 1, stderr: expect.stringContaining('is not a bundle') })
  expect(existsSync(join(folder, 'bundle/plugins/markdown.wasm'))).toBe(true)
})

test("a folder of someone's own files is left alone", async () => {
  const { folder, bundle } = app()
  mkdirSync(join(folder, 'bundle/plugins/mine'), { recursive: true })
  expect(await bundle(MARKDOWN)).toMatchObject({ code: 1, stderr: expect.stringContaining('is not a bundle') })
  expect(existsSync(join(folder, 'bundle/plugins/mine'))).toBe(true)
})

test('what the edge lacks is a warning when bundling, and a clear fault when loading', async () => {
  const { folder, bundle } = app()
  expect((await bundle(probeFolder('keeper', { permissions: ['kv', 'data'] }))).stderr).toContain(
    'no files at the edge',
  )
  const { keeper } = await import(join(folder, 'bundle/index.js'))
  const host = await createHost()
  await expect(host.load(keeper)).rejects.toThrow('Give createHost a store')
  await expect(host.load({ ...keeper, madeBy: { format: 0, version: '0.0.1' } })).rejects.toThrow('bundle again')
  await expect(host.load(MARKDOWN as never)).rejects.toThrow('Make one with mortise bundle')
  await host.close()
})
