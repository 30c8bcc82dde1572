// Follows docs/authoring.md from an empty folder, with the package that `npm pack` makes. It needs the registries.
import { execFile } from 'node:child_process'
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { registry } from '../sharing/servers.ts'

const TIMEOUT = 600_000

const guide = readFileSync('docs/authoring.md', 'utf8')
const steps = guide.match(/```sh\n([^`]*)```/)[1]
const root = mkdtempSync(join(tmpdir(), 'mortise-guide-'))
const env = {
  ...process.env,
  CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? resolve('target'),
  npm_config_prefer_offline: 'true',
}

async function shell(script, cwd, more = {}) {
  const { stdout } = await promisify(execFile)('bash', ['-ec', script], { cwd, env: { ...env, ...more } })
  return stdout
}

beforeAll(async () => {
  // The other tests are using dist, so it must not be built again.
  await shell(`npm pack --ignore-scripts --silent --pack-destination '${root}'`, '.')
  await shell('npm install --no-audit --no-fund --prefix . ./mortise-*.tgz', root)
}, TIMEOUT)
afterAll(() => rmSync(root, { recursive: true }), TIMEOUT)

/** Each edit has the dependency put the name in title case. */
const EDITS = {
  ts: [
    'src/index.ts',
    (source) => `import { pascalCase } from 'change-case'\n${source.replace('{name}', '{pascalCase(name)}')}`,
  ],
  rust: ['src/lib.rs', (source) => source.replace('input.name', 'heck::AsPascalCase(input.name)')],
  go: [
    'main.go',
    (source) =>
      source
        .replace('main\n', 'main\nimport "github.com/iancoleman/strcase"\n')
        .replace('input.Name', 'strcase.ToCamel($&)'),
  ],
}

test.concurrent.for(Object.keys(EDITS))('in %s', { timeout: TIMEOUT }, async (language, { expect, onTestFinished }) => {
  const folder = join(root, language)
  mkdirSync(folder)
  const output = await shell(steps.replace('--lang rust', `--lang ${language}`), folder)
  expect(output).toContain('Hello, Ada!')
  expect(output).toMatch(/2 passed/)

  const project = join(folder, 'hello')
  const [file, edit] = EDITS[language]
  await shell(guide.match(`\\| \`${language}\` \\| \`(.*)\``)[1], project)
  writeFileSync(join(project, file), edit(readFileSync(join(project, file), 'utf8')))
  const again = await shell(
    `${steps.split('cd hello\n')[1].replace('Ada', 'ada lovelace')}npx mortise check --strict`,
    project,
  )
  expect(again).toContain('Hello, AdaLovelace!')
  expect(again).toMatch(/2 passed/)

  // docs/sharing.md takes it from here: published, added in another project, and called there.
  const npm = await registry(onTestFinished)
  const [publish, use] = [...readFileSync('docs/sharing.md', 'utf8').matchAll(/```sh\n([^`]*)```/g)].map(
    ([, code]) => code,
  )
  await shell(publish, project, npm.env)
  const other = join(folder, 'other')
  mkdirSync(other)
  expect(await shell(use, other, npm.env)).toContain('Hello, AdaLovelace!')
  appendFileSync(join(other, 'plugins/hello.wasm'), Uint8Array.of(0, 2, 1, 97))
  await expect(shell(use.trim().split('\n').at(-1), other, npm.env)).rejects.toThrow('has changed since it was pinned')
})

test('in rust, with a crate that needs random numbers and more stack', { timeout: TIMEOUT }, async () => {
  await shell('npx mortise new dice --lang rust && cd dice && cargo add rand', root)
  const project = join(root, 'dice')
  const edit = (file, change) => writeFileSync(join(project, file), change(readFileSync(join(project, file), 'utf8')))
  edit('src/lib.rs', (source) =>
    source.replace('input.name', 'rand::random::<u64>()').replace('let ', 'std::hint::black_box([1u8; 500_000]); let '),
  )
  await expect(shell('npx mortise build', project)).rejects.toThrow('add features = ["getrandom"]')

  const [, dependency, stack] = readFileSync('docs/rust.md', 'utf8').match(/```toml\n.*\n(.*)\n([^`]*)/)
  edit('Cargo.toml', (text) => text.replace(/^mortise = .*/m, dependency) + stack)
  const call = `npx mortise call . dice.greet '{"name":""}'`
  const ids = (await shell(`npx mortise build && ${call} && ${call}`, project)).match(/Hello, \d+/g)
  expect(new Set(ids).size).toBe(2)
})
