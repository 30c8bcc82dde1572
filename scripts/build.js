// Bundles every entry point into dist/. Chunks are shared, so there is one Fault class and a command loads only what it uses.
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { build } from 'esbuild'

const { bin, exports, version, dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const published = [bin.mortise, ...Object.values(exports).flatMap((target) => target.default ?? [])]
const sources = readdirSync('host', { recursive: true })
const threads = sources.filter((file) => file.endsWith('.thread.ts'))
const commands = sources.filter((file) => basename(dirname(file)) === 'commands').map((file) => basename(file, '.ts'))

function keepLicence(folder) {
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file))
  cpSync(`${folder}/${licence}`, `dist/licenses/${folder.split('node_modules/').at(-1)}`)
}

// Packages are left out of the bundle, but for those that every start loads. Each is then one file less to find, and
// the packers that the wire adds to msgpackr do not reach the copy that an application uses.
const INLINED = ['msgpackr', 'valibot', 'fastest-levenshtein', 'env-paths', 'is-safe-filename']
// The agent uses a small part of each, which takes a fraction of the room that they would installed. The parser
// travels inside run_js, and is listed for the sake of its licence.
const FOR_THE_AGENT = ['openai', 'diff', 'acorn', 'acorn-walk']
// So does the server. Copies of the OpenTelemetry API find each other through a global.
const FOR_THE_SERVER = ['hono', '@hono/node-server', '@opentelemetry/api']
const packageName = (path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]
const inline = (names) => ({
  name: 'inline',
  setup({ onResolve }) {
    onResolve({ filter: /^[\w@]/ }, ({ path, kind }) => {
      if (kind === 'entry-point' || names.includes(packageName(path))) return undefined
      return { path, external: true }
    })
    for (const name of names) keepLicence(`node_modules/${name}`)
  },
})

// The MCP SDK is bundled apart, beside the chunks, so that only what speaks MCP has to read it.
const sdkApart = {
  name: 'sdk-apart',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/sdk\.ts$/ }, ({ resolveDir }) =>
      basename(resolveDir) === 'mcp' ? { path: './mcp-sdk.js', external: true } : undefined,
    )
  },
}

// A call with --nats runs from the chunks, so the one file that serves all other calls needs nothing of the cluster.
const withoutCluster = {
  name: 'without cluster',
  setup({ onResolve }) {
    onResolve({ filter: /\/cluster\/join\.ts$/ }, ({ path }) => ({ path, external: true }))
  },
}

// What the cache holds is made and read by these parts, so any change to them starts it afresh.
const buildHash = createHash('sha256').update(JSON.stringify([version, dependencies, devDependencies]))
for (const file of sources
  .filter((file) => /^(meter|wire|kernel|sandbox|platform|project)\b.*\.ts$/.test(file))
  .sort()) {
  buildHash.update(readFileSync(`host/${file}`))
}

const define = { COMMANDS: JSON.stringify(commands), BUILD: JSON.stringify(buildHash.digest('hex').slice(0, 16)) }
const common = {
  bundle: true,
  platform: 'node',
  mainFields: ['module', 'main'],
  target: 'es2023',
  logLevel: 'warning',
}

rmSync('dist', { recursive: true, force: true })

// A Go build needs these 50 KB, and nothing else of jco. That package has no licence file, and its transpiler has the same.
const ADAPTER = 'wasi_snapshot_preview1.reactor.wasm'
cpSync(`node_modules/@bytecodealliance/jco/lib/${ADAPTER}`, `dist/${ADAPTER}`)
cpSync('node_modules/@bytecodealliance/jco-transpile/LICENSE', `dist/licenses/${ADAPTER.replace('.wasm', '')}`)

await build({
  ...common,
  entryPoints: [
    ...published.map((file) => file.replace('./dist/', '').replace(/\.js$/, '.ts')).filter(existsSync),
    // Beside the chunks, so that any of them can name a thread relative to itself.
    ...threads.map((file) => ({ in: `host/${file}`, out: `chunks/${basename(file, '.ts')}` })),
  ],
  outdir: 'dist',
  outbase: '.',
  chunkNames: 'chunks/[name]-[hash]',
  define,
  splitting: true,
  format: 'esm',
  plugins: [sdkApart, inline([...INLINED, ...FOR_THE_AGENT, ...FOR_THE_SERVER])],
})
await build({
  ...common,
  entryPoints: ['host/cli/call-alone.ts'],
  outfile: 'dist/chunks/call.cjs',
  define: { ...define, 'import.meta.url': 'moduleUrl' },
  banner: { js: `'use strict'; const moduleUrl = require('node:url').pathToFileURL(__filename).href;` },
  format: 'cjs',
  plugins: [sdkApart, withoutCluster, inline([...INLINED, 'commander'])],
})
const sdk = await build({
  ...common,
  entryPoints: ['host/server/mcp/sdk.ts'],
  outfile: 'dist/chunks/mcp-sdk.js',
  banner: { js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);` },
  format: 'esm',
  minifyWhitespace: true,
  metafile: true,
})
const packageOf = (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []
for (const folder of new Set(Object.keys(sdk.metafile.inputs).flatMap(packageOf))) keepLicence(folder)

// The TypeScript SDK travels as source, and these packages of its own beside it. Installed, they would bring Node's types.
const FOR_THE_SDK = ['headers-polyfill', 'whatwg-url-minimum']
await build({
  ...common,
  entryPoints: FOR_THE_SDK.map((name) => ({ in: name, out: name })),
  outdir: 'dist/sdk-ts/packages',
  platform: 'browser',
  format: 'esm',
})
for (const name of [...FOR_THE_SDK, 'set-cookie-parser']) keepLicence(`node_modules/${name}`)

const PAGE = 'host/server/console/page'
await build({
  ...common,
  entryPoints: ['index.html', 'icon.svg', 'style.css', 'main.tsx'].map((file) => `${PAGE}/${file}`),
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  platform: 'browser',
  format: 'esm',
  minify: true,
})
keepLicence('node_modules/preact')

// The edge has a build of its own, with no package and nothing of Node's in it, so that any bundler can take it as it is.
const borrow = {
  name: 'borrow',
  setup({ onResolve }) {
    onResolve({ filter: /^(re2js|semver)\b/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { path: resolve('host/edge/libraries.ts') } : undefined,
    )
  },
}
// Its size is limited, and the version is all that it reads of package.json.
const versionOnly = {
  name: 'version only',
  setup({ onLoad }) {
    const contents = JSON.stringify({ version })
    onLoad({ filter: /package\.json$/ }, ({ path }) =>
      path === resolve('package.json') ? { contents, loader: 'json' } : undefined,
    )
  },
}
await build({
  ...common,
  entryPoints: published.filter((file) => file.startsWith('./dist/edge/')).map((file) => `host/${file.slice(7, -2)}ts`),
  outdir: 'dist/edge',
  outbase: 'host/edge',
  chunkNames: 'chunks/[name]-[hash]',
  define: { Buffer: 'undefined' },
  platform: 'browser',
  splitting: true,
  format: 'esm',
  plugins: [borrow, versionOnly, inline([...INLINED, 're2js', 'semver', 'hono'])],
})
