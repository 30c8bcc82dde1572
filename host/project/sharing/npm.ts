// npm fetches the package, so the user's registry, credentials and proxy apply. Nothing is installed or run.
import { mkdtemp, readdir, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { unpackTar } from 'modern-tar'
import { validRange } from 'semver'
import { runTool } from '../../author/tools.ts'
import { MAX_BINARY_BYTES, readPluginFile } from '../../platform/plugin-files.ts'
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'

const NPM = { command: 'npm', install: 'Install npm, or add the plugin from its file.' }
const SPECIFIER = /^npm:((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:@(.+))?$/
/** The largest binary, and as much again for its sources. */
const MAX_UNPACKED_BYTES = 2 * MAX_BINARY_BYTES

/** npm would also take a folder or a git repository in place of a range, and run its `prepare` script. */
export function parseSpecifier(source: string): { name: string; range: string } {
  const [, name, range = 'latest'] = SPECIFIER.exec(source) ?? []
  const isRange = /^[a-z][\w-]*$/i.test(range) || validRange(range)
  if (name && isRange && !/\.(tgz|tar|tar.gz)$/i.test(range)) return { name, range }
  throw new Fault('invalid-input', `${source} is not a package of a registry. Write npm:NAME or npm:NAME@RANGE.`)
}

/** The file that a package names under `mortise` in its package.json. `cwd` decides which .npmrc applies. */
export async function fromNpm(source: string, cwd: string): Promise<Uint8Array> {
  const { name, range } = parseSpecifier(source)
  const scratch = await mkdtemp(join(tmpdir(), 'mortise-npm-'))
  try {
    const flags = ['--ignore-scripts', '--prefer-online', '--loglevel=error', `--pack-destination=${scratch}`]
    await runTool(NPM, ['pack', ...flags, '--', `${name}@${range}`], { cwd })
    const [tarball = name] = await readdir(scratch)
    return await pluginIn(readPluginFile(join(scratch, tarball), MAX_BINARY_BYTES))
  } catch (error) {
    throw new Fault('invalid-plugin', `${source}: ${Fault.from(error).message}`, { cause: error })
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

/** The archive is only read in memory, so no path or link in it can reach the disk. */
async function pluginIn(tarball: Uint8Array): Promise<Uint8Array> {
  const archive = gunzipSync(tarball, { maxOutputLength: MAX_UNPACKED_BYTES })
  async function read(path: string): Promise<Uint8Array> {
    const files = await unpackTar(archive, {
      strict: true,
      strip: 1,
      filter: ({ name, type }) => type === 'file' && name === posix.normalize(path),
    })
    const data = files.at(-1)?.data
    if (!data)
      throw new Error(`It has no file ${clip(path, 200)}. Its author has to run mortise pack, and publish that.`)
    return data
  }
  const { mortise } = Object(JSON.parse(new TextDecoder().decode(await read('package.json'))))
  if (typeof mortise !== 'string')
    throw new Error('It is not a plugin: its package.json names no file under "mortise".')
  return read(mortise)
}
