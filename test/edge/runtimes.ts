// Runs a program on each real runtime, built as a user would build it there.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { extname, join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { build as esbuild } from 'esbuild'
import { build } from 'vite'
import { launchBrowser } from '../support/browser.ts'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

function tool(pattern: string): string {
  // The shortest name is that of the usual build, and not musl's or the one for old processors.
  const [found] = globSync(join(ROOT, '.toolchains/edge/node_modules', pattern)).sort((a, b) => a.length - b.length)
  if (!found) throw new Error(`${pattern} is missing. Run make edge.`)
  return found
}

/** No tool reports its use or looks for an update. */
const QUIET = {
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  // The banner is what looks for an update.
  WRANGLER_HIDE_BANNER: 'true',
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
}

export async function run([command, ...args]: string[], cwd: string): Promise<{ stdout: string; stderr: string }> {
  const homes = { XDG_CONFIG_HOME: join(cwd, '.config'), DENO_DIR: join(cwd, '.deno') }
  const env = { ...process.env, ...QUIET, ...homes, NO_COLOR: '1' }
  return promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 28, timeout: 110_000 })
}

export const MORTISE = join(ROOT, 'dist/host/cli/main.js')
export const DENO = [tool('@deno/*/deno'), 'run', '--unstable-kv']
export const BUN = [tool('@oven/*/bin/bun'), '--no-install']

/** A copy of a folder, in which `mortise` is installed. */
export function appFrom(source: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'mortise-edge-'))
  cpSync(join(ROOT, source), folder, { recursive: true, filter: (path) => !/\/(node_modules|bundle|dist)$/.test(path) })
  mkdirSync(join(folder, 'node_modules'))
  symlinkSync(ROOT, join(folder, 'node_modules/mortise'))
  return folder
}

export interface Server {
  origin: string
  close(): unknown
}

export async function listen(handler: RequestListener): Promise<Server> {
  const server = createServer(handler).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { origin, close: () => server.close().closeAllConnections() }
}

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm', '.css': 'text/css' }

export const PAGE_HEADERS = {
  'content-security-policy': "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src http://127.0.0.1:*",
  // These two give it a fine clock.
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
}

export function serveFolder(folder: string, headers = {}): Promise<Server> {
  return listen(({ url }, response) => {
    const file = join(folder, new URL(url, 'http://page').pathname.replace(/\/$/, '/index.html'))
    if (!existsSync(file)) return response.writeHead(404).end()
    response.writeHead(200, { 'content-type': TYPES[extname(file)], ...headers }).end(readFileSync(file))
  })
}

/** Builds into `dist`, and resolves to Vite's warnings. */
export async function buildWithVite(root: string): Promise<string[]> {
  const warnings: string[] = []
  const warn = (text: string) => warnings.push(text)
  const customLogger = {
    info() {},
    warn,
    warnOnce: warn,
    error: warn,
    clearScreen() {},
    hasErrorLogged: () => false,
    hasWarned: false,
  }
  await build({
    root,
    customLogger,
    logLevel: 'warn',
    build: { reportCompressedSize: false, chunkSizeWarningLimit: 5000 },
  })
  return warnings
}

/** Builds one minified file, with the flags that docs/edge.md gives, and resolves to the warnings. */
export async function buildWithEsbuild(entry: string, outfile: string, forWorkerd = false): Promise<unknown[]> {
  const { warnings } = await esbuild({
    entryPoints: [entry],
    outfile,
    bundle: true,
    minify: true,
    format: 'esm',
    logLevel: 'silent',
    conditions: [forWorkerd ? 'workerd' : 'import-wasm'],
    loader: { '.wasm': forWorkerd ? 'copy' : 'file' },
  })
  return warnings
}

/** Builds into `worker`, as a deployment would, and sends nothing. */
export function buildWithWrangler(folder: string): Promise<{ stdout: string; stderr: string }> {
  return run([process.execPath, tool('wrangler/bin/wrangler.js'), 'deploy', '--dry-run', '--outdir', 'worker'], folder)
}

/** Serves a built Worker under the settings of its wrangler.json. It can reach this machine and no other. */
export async function startWorkerd(folder: string, built = 'worker'): Promise<Server> {
  const settings = JSON.parse(readFileSync(join(folder, 'wrangler.json'), 'utf8'))
  const files = readdirSync(join(folder, built)).sort() // The first module is the Worker.
  const modules = [
    ...files
      .filter((file) => file.endsWith('.js'))
      .map((file) => `(name = "${file}", esModule = embed "${built}/${file}")`),
    ...files
      .filter((file) => file.endsWith('.wasm'))
      .map((file) => `(name = "${file}", wasm = embed "${built}/${file}")`),
  ]
  const objects = settings.durable_objects?.bindings ?? []
  const bindings = [
    ...objects.map(({ name, class_name }) => `(name = "${name}", durableObjectNamespace = "${class_name}")`),
    ...Object.entries(settings.vars ?? {}).map(([name, text]) => `(name = "${name}", text = "${text}")`),
  ]
  const storage = mkdtempSync(join(folder, 'storage-'))
  const config = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
      services = [
        (name = "internet", network = (allow = ["local"])),
        (name = "disk", disk = (path = "${storage}", writable = true)),
        (name = "main", worker = (
          compatibilityDate = "${settings.compatibility_date}",
          modules = [${modules}],
          bindings = [${bindings}],
          durableObjectNamespaces = [${objects.map(({ class_name }) => `(className = "${class_name}", uniqueKey = "${class_name}", enableSql = true)`)}],
          durableObjectStorage = (localDisk = "disk"),
        )),
      ],
    );`
  writeFileSync(join(folder, 'workerd.capnp'), config)
  const child = spawn(tool('@cloudflare/workerd-*/bin/workerd'), ['serve', 'workerd.capnp', '--control-fd=3'], {
    cwd: folder,
    stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
  })
  for await (const line of createInterface(child.stdio[3] as Readable)) {
    return { origin: `http://127.0.0.1:${JSON.parse(line).port}`, close: () => child.kill('SIGKILL') }
  }
  throw new Error('workerd did not start.')
}

/** A runtime that is ready to call the default export of `program.js` with these arguments. */
export interface Runner {
  // biome-ignore lint/suspicious/noExplicitAny: each program has results of its own
  run(args: object): Promise<any>
  close?(): unknown
}

const script =
  (command: string[], file: string) =>
  async (folder: string): Promise<Runner> => ({
    run: async (args) => JSON.parse((await run([...command, file, JSON.stringify(args)], folder)).stdout),
  })

/** Each takes a copy of test/edge/app, with a bundle and a program in it. */
export const RUNTIMES: Record<string, (folder: string) => Promise<Runner>> = {
  Node: script([process.execPath, '--no-warnings'], 'package.js'),
  Deno: script([...DENO, '--allow-read', '--allow-write=.', '--allow-net=127.0.0.1'], 'script.js'),
  Bun: script(BUN, 'script.js'),
  'mortise on Deno': script([...DENO, '--allow-all'], 'package.js'),
  'mortise on Bun': script(BUN, 'package.js'),

  async workerd(folder) {
    if (!existsSync(join(folder, 'worker'))) await buildWithWrangler(folder)
    const { origin, close } = await startWorkerd(folder)
    return { run: async (args) => (await fetch(origin, { method: 'POST', body: JSON.stringify(args) })).json(), close }
  },

  async Chromium(folder) {
    if (!existsSync(join(folder, 'dist'))) await buildWithVite(folder)
    const server = await serveFolder(join(folder, 'dist'), PAGE_HEADERS)
    const browser = await launchBrowser()
    return {
      async run(args) {
        const page = await browser.newPage()
        // The page starts itself, since code that the debugger runs is exempt from the policy.
        await page.goto(`${server.origin}/#${encodeURIComponent(JSON.stringify(args))}`)
        const result = JSON.parse(await page.locator('output').textContent({ timeout: 110_000 }))
        await page.close()
        return result
      },
      close: () => Promise.all([browser.close(), server.close()]),
    }
  },
}
