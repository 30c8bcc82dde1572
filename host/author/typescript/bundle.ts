import { realpathSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { relative, resolve } from 'node:path'
import type { BuildFailure, Message, Plugin } from 'esbuild'
import type { Origins } from '../../../sdk-ts/runtime/origins.ts'
import { Fault } from '../../wire/fault.ts'
import { importPackage, shipped } from '../tools.ts'
import { originsOf } from './origins.ts'

export const ENTRY = 'src/index.ts'

export interface Bundle {
  /** One module, which exports the contract's `guest` and imports nothing else than the contract. */
  code: string
  origins: Origins
}

const sdk = (file: string): string => shipped('sdk-ts', file)
const sdkPackage = (file: string): string => shipped('dist/sdk-ts/packages', file)
const isInSdk = (path: string): boolean => [sdk, sdkPackage].some((at) => !relative(at('.'), path).startsWith('..'))

/** The SDK gets the copies of its packages that Mortise ships, whichever versions the plugin has. */
const sdkPackages: Plugin = {
  name: 'packages of the SDK',
  setup({ onResolve }): void {
    onResolve({ filter: /^(headers-polyfill|whatwg-url-minimum)$/ }, ({ path, importer }) =>
      isInSdk(importer) ? { path: sdkPackage(`${path}.js`) } : undefined,
    )
  },
}

/** The plugin, its packages and the SDK as one module that QuickJS can run. */
export async function bundle(folder: string): Promise<Bundle> {
  // esbuild names sources by their real paths.
  const dir = realpathSync(folder)
  const { build } = await importPackage<typeof import('esbuild')>('esbuild', dir)
  const { outputFiles } = await build({
    absWorkingDir: dir,
    entryPoints: [sdk('runtime/entry.js')],
    alias: { 'mortise/sdk': sdk('index.ts'), 'mortise-plugin-source': `./${ENTRY}` },
    external: ['mortise:plugin/*'],
    plugins: [sdkPackages],
    bundle: true,
    format: 'esm',
    // Packages' builds for browsers and workers ask least of their surroundings.
    platform: 'browser',
    conditions: ['worker', 'module'],
    define: { 'process.env.NODE_ENV': '"production"' },
    target: 'es2023',
    // Lowered onto the SDK's promise: see sdk-ts/globals/promise.ts.
    supported: { 'async-await': false, 'async-generator': false, 'for-await': false, 'top-level-await': false },
    // QuickJS keeps each function's source in memory. Names stay, for stacks.
    minifyWhitespace: true,
    legalComments: 'none',
    outfile: 'plugin.js',
    sourcemap: 'external',
    sourcesContent: false,
    write: false,
    logLevel: 'silent',
  }).catch((cause: BuildFailure) => {
    throw new Fault('invalid-plugin', cause.errors?.map(explain).join('\n') ?? cause.message, { cause })
  })
  const [map, code] = outputFiles.map(({ text }) => text)
  const isAuthors = (source: string): boolean => !source.includes('node_modules/') && !isInSdk(resolve(dir, source))
  const origins = originsOf(JSON.parse(map), isAuthors)
  // At the end, so that it moves no code. Being a function, it is hoisted.
  return { code: `${code}\nfunction MORTISE_ORIGINS(){return ${JSON.stringify(JSON.stringify(origins))}}`, origins }
}

function explain({ text, location }: Message): string {
  const place = location ? `${location.file}:${location.line}: ` : ''
  const missing = /^Could not resolve "(.*)"/.exec(text)?.[1]
  if (missing && isBuiltin(missing)) {
    return (
      `${place}${missing} is built into Node, and a plugin does not run in Node. ` +
      'Use ctx.fs, ctx.kv, ctx.env, fetch or crypto, or a package that also runs in browsers.'
    )
  }
  if (missing && /^[\w@]/.test(missing)) return `${place}${text}. Install the package with npm install.`
  if (text.startsWith('Top-level await')) {
    return `${place}A plugin's top level runs when it is built, and cannot await. Move this into start.`
  }
  if (text.endsWith('for import "default"') && location?.file.endsWith('runtime/entry.js')) {
    return `${ENTRY} has no default export. Add: export default definePlugin({ capabilities: { ... } })`
  }
  return place + text
}
