// Installs the package as a newcomer does, with Node alone and no install script approved. It needs the npm registry.
import { execFile } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { exampleOf } from '../support/examples.ts'
import { nodeOf, ROOT } from '../support/host.ts'

const TIMEOUT = 600_000
const root = mkdtempSync(join(tmpdir(), 'mortise-install-'))
const source = join(root, 'source')

/** Stand-ins that fail, so that nothing here gets by on this machine's other toolchains. */
const absent = join(root, 'absent')

async function run(version, cwd, [command, ...args], more = {}) {
  const PATH = [absent, join(nodeOf(version), '..'), process.env.PATH].join(':')
  const env = { ...process.env, PATH, npm_config_prefer_offline: 'true', FORCE_COLOR: '0', ...more }
  return (await promisify(execFile)(command, args, { cwd, env })).stdout
}

beforeAll(async () => {
  mkdirSync(absent)
  for (const tool of ['cargo', 'go', 'make', 'cc', 'python3']) symlinkSync('/usr/bin/false', join(absent, tool))
  const files = await run(26, ROOT, ['git', 'ls-files', '--cached', '--others', '--exclude-standard', '-z'])
  for (const file of files.split('\0').filter(Boolean)) cpSync(join(ROOT, file), join(source, file))
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com']
  for (const step of ['init -q', 'add .', 'commit -qm test']) await run(26, source, [...git, ...step.split(' ')])
}, TIMEOUT)
afterAll(() => rmSync(root, { recursive: true }), TIMEOUT)

async function packed() {
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'))
  await run(20, source, ['npm', 'pack', '--pack-destination', root])
  return join(root, readdirSync(root).find((file) => file.endsWith('.tgz')) ?? '')
}

describe.each([
  ['npm pack', 20, async () => ['--ignore-scripts', await packed()]],
  // npm builds a git dependency with no approval, unless it is told to ignore scripts.
  ['a git URL', 26, () => [`git+${pathToFileURL(source)}`]],
])('from %s, on Node %i', (_, installer, what) => {
  const app = join(root, `app ${installer} 应用`)
  beforeAll(async () => {
    mkdirSync(app)
    writeFileSync(join(app, 'package.json'), '{ "type": "module" }')
    await run(installer, app, ['npm', 'install', '--no-audit', '--no-fund', ...(await what())])
  }, TIMEOUT)

  test.each([20, 26])("the README's example runs on Node %i, and loads only what it needs", async (version) => {
    const { source, printed } = exampleOf('README.md')
    writeFileSync(join(app, 'example.js'), source)
    const loaded = join(app, `loaded-${version}`)
    const env = { NODE_V8_COVERAGE: loaded, MORTISE_CACHE_DIR: join(app, `cache-${version}`) }
    expect((await run(version, app, ['node', 'example.js'], env)).trim().split('\n')).toEqual(printed)

    // The bundler starts each source file with a comment that names it.
    const folders = readdirSync(loaded)
      .flatMap((file) => JSON.parse(readFileSync(join(loaded, file), 'utf8')).result)
      .filter(({ url }) => url.includes('/mortise/dist/'))
      .flatMap(({ url }) => readFileSync(fileURLToPath(url), 'utf8').match(/(?<=^\/\/ host\/)\w+(?=\/)/gm) ?? [])
    expect(folders).toContain('kernel')
    expect(folders.filter((folder) => /server|agent|cluster|fuzz|author/.test(folder))).toEqual([])
  })

  test('each subpath has types that check', async () => {
    const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
    const typed = Object.keys(exports).filter((path) => exports[path].types)
    const imports = typed.map((path, index) => `export * as part${index} from 'mortise${path.slice(1)}'\n`)
    const misuse = `import { createHost } from 'mortise'\n// @ts-expect-error\nawait createHost({ dataDir: 1 })\n`
    writeFileSync(join(app, 'types.ts'), imports.join('') + misuse)
    const nodeTypes = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node']
    const tsc = [join(ROOT, 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext', ...nodeTypes]
    expect(await run(installer, app, [...tsc, 'types.ts']).catch(({ stdout }) => `failed: ${stdout}`)).toBe('')
  })

  test('it takes under 60 MB, and brings no compiler', async () => {
    expect(Number.parseInt(await run(installer, app, ['du', '-sk', 'node_modules']), 10) * 1024).toBeLessThan(60e6)
    expect(readdirSync(join(app, 'node_modules')).join()).not.toMatch(
      /esbuild|typescript|componentize|bytecodealliance/,
    )
  })

  test('a project can link the installed copy, as it does a global one', async () => {
    await expect(run(installer, join(app, 'node_modules/mortise'), ['npm', 'run', 'prepare'])).resolves.toBeDefined()
  })

  test('the command lists every subcommand', async () => {
    const mortise = join(app, 'node_modules/.bin/mortise')
    const commands = readdirSync(join(ROOT, 'host/cli/commands')).map((file) => file.replace('.ts', ''))
    const help = await run(installer, app, [mortise, '--help'])
    expect(help.match(/(?<=^ {2})[a-z]+/gm)).toEqual(expect.arrayContaining(commands))
  })
})
