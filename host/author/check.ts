import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Path } from '../kernel/document.ts'
import { codeOf } from '../platform/compile.ts'
import { MAX_BINARY_BYTES, readPluginFile } from '../platform/plugin-files.ts'
import { finder, notExported } from '../sandbox/kinds/ids.ts'
import { type Surface, surfaceOf } from '../sandbox/kinds/surface.ts'
import { Fault } from '../wire/fault.ts'
import { generateCheck } from '../wire/schema-compiler.ts'
import type { OpenProject } from './project.ts'
import { readStamp, stampOf } from './stamp.ts'

export interface Finding {
  /** An error keeps the plugin, or a part of it, from working. A warning is likely to be a mistake. */
  severity: 'error' | 'warning'
  /** Where in the manifest it is. */
  path: Path
  message: string
}

const error = (path: Path, message: string): Finding => ({ severity: 'error', path, message })
const warning = (path: Path, message: string): Finding => ({ severity: 'warning', path, message })

const REBUILD = 'Run mortise build.'

/** What is wrong in a manifest that could be read, or between it and the binary. None of the plugin's code is run. */
export async function checkProject(project: OpenProject): Promise<Finding[]> {
  return [
    ...checkSchemas(project),
    ...checkPermissions(project),
    ...(await checkPackage(project)),
    ...(await checkBinary(project)),
  ]
}

export function* checkSchemas({ manifest }: OpenProject): Generator<Finding> {
  const schemas = manifest.capabilities.flatMap((capability, index) =>
    (['input', 'output'] as const).map((side) => ({ path: ['capabilities', index, side], schema: capability[side] })),
  )
  for (const { path, schema } of [...schemas, { path: ['config'], schema: manifest.config }]) {
    try {
      if (schema !== undefined) generateCheck(schema, { defaults: path[0] === 'config' })
    } catch (cause) {
      yield error(path, Fault.from(cause).message)
    }
  }
}

function* checkPermissions({ manifest: { permissions } }: OpenProject): Generator<Finding> {
  if (permissions.some((words) => words.startsWith('net:'))) return
  for (const [index, words] of permissions.entries()) {
    if (!words.startsWith('secret:')) continue
    yield warning(
      ['permissions', index],
      `${words} can go only into a request. Add net:HOST for the host that gets it.`,
    )
  }
}

/** A registry lists the plugin under package.json's version, and the host knows it by the manifest's. */
async function checkPackage({ dir, manifest }: OpenProject): Promise<Finding[]> {
  const { mortise, version } = await readFile(join(dir, 'package.json'), 'utf8')
    .then((text) => ({ ...JSON.parse(text.trim()) }))
    .catch(() => ({}))
  if (!mortise || version === manifest.version) return []
  return [warning(['version'], `This is ${manifest.version}, and package.json has ${version}. Make them the same.`)]
}

async function checkBinary(project: OpenProject): Promise<Finding[]> {
  const file = join(project.dir, project.manifest.entrypoint)
  try {
    const bytes = readPluginFile(file, MAX_BINARY_BYTES, ` ${REBUILD}`)
    const { blueprint } = await codeOf(bytes, file)
    const surface = surfaceOf(blueprint)
    const offered = blueprint.kind === 'plugin' ? checkStamp(project, bytes) : checkExports(project, surface)
    return [...checkImports(project, surface), ...offered]
  } catch (cause) {
    return [error(['entrypoint'], Fault.from(cause).message)]
  }
}

function* checkImports({ manifest }: OpenProject, { imports }: Surface): Generator<Finding> {
  if (manifest.emits.length && !imports.some((name) => name.startsWith('mortise:plugin/bus'))) {
    yield warning(['emits'], `${manifest.entrypoint} never emits an event. Remove this, or build it again.`)
  }
}

/** For an Extism plugin or a WIT component, whose capabilities are its exports. */
function* checkExports({ manifest }: OpenProject, { offers }: Surface): Generator<Finding> {
  const exported = new Map(offers.map((offer) => [offer.id, offer]))
  const find = finder(exported)
  for (const [index, { id }] of manifest.capabilities.entries()) {
    if (!find(id)) yield error(['capabilities', index], notExported(id, exported.keys()).message)
  }
}

function* checkStamp({ manifest }: OpenProject, bytes: Uint8Array): Generator<Finding> {
  const built = readStamp(bytes)
  if (!built) return
  const { entrypoint } = manifest
  const wanted = stampOf(manifest)
  const digests = new Map(built.capabilities)
  for (const [index, [id, digest]] of wanted.capabilities.entries()) {
    const path = ['capabilities', index]
    if (!digests.has(id)) yield error(path, `${entrypoint} was built without ${id}. ${REBUILD}`)
    else if (digests.get(id) !== digest) yield warning(path, `The schemas of ${id} changed after the build. ${REBUILD}`)
    digests.delete(id)
  }
  for (const id of digests.keys()) {
    yield warning(['capabilities'], `${entrypoint} was built with ${id}, which is no longer declared. ${REBUILD}`)
  }
  if (built.config !== wanted.config) yield warning(['config'], `This schema changed after the build. ${REBUILD}`)
}
