// Bundles every entry point into dist/. Chunks are shared, so there is one Fault class and a command loads only what it uses.
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const { bin, exports, version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const published = [bin.mortise, ...Object.values(exports).flatMap((target) => target.default ?? [])]
const sources = readdirSync('host', { recursive: true })
const threads = sources.filter((file) => file.endsWith('.thread.ts'))
const commands = sources.filter((file) => basename(dirname(file)) === 'commands').map((file) => basename(file, '.ts'))

// These go into the bundle, each with its licence. The wire adds packers to msgpackr, which must not reach the copy
// that an application uses. Of valibot, every start would load the whole for the sake of a few functions.
const INLINED = ['msgpackr', 'valibot']
const inline = {
  name: 'inline',
  setup({ onResolve }) {
    const filter = new RegExp(`^(${INLINED.join('|')})(/|$)`)
    onResolve({ filter }, ({ path }) => ({ path: fileURLToPath(import.meta.resolve(path)), sideEffects: false }))
  },
}

// What the cache holds is made and read by these parts, so any change to them starts it afresh.
const buildHash = createHash('sha256').update(JSON.stringify([version, dependencies]))
for (const file of sources
  .filter((file) => /^(meter|wire|kernel|sandbox|platform|project)\b.*\.ts$/.test(file))
  .sort()) {
  buildHash.update(readFileSync(`host/${file}`))
}

rmSync('dist', { recursive: true, force: true })
await build({
  entryPoints: [
    ...published.map((file) => file.replace('./dist/', '').replace(/\.js$/, '.ts')).filter(existsSync),
    // Beside the chunks, so that any of them can name a thread relative to itself.
    ...threads.map((file) => ({ in: `host/${file}`, out: `chunks/${basename(file, '.ts')}` })),
  ],
  outdir: 'dist',
  outbase: '.',
  chunkNames: 'chunks/[name]-[hash]',
  define: { COMMANDS: JSON.stringify(commands), BUILD: JSON.stringify(buildHash.digest('hex').slice(0, 16)) },
  bundle: true,
  splitting: true,
  packages: 'external',
  plugins: [inline],
  format: 'esm',
  platform: 'node',
  target: 'es2023',
  sourcemap: 'linked',
  logLevel: 'warning',
})
for (const name of INLINED) {
  const licence = readdirSync(`node_modules/${name}`).find((file) => /^licen[cs]e/i.test(file))
  cpSync(`node_modules/${name}/${licence}`, `dist/licenses/${name}`)
}
