// Extism's own manifest. All that it allows is read as what the plugin declares, and still has to be granted.
import { dirname, resolve } from 'node:path'
import * as v from 'valibot'
import { checked, expected, type Field, fields, list, optional, table, text } from '../kernel/fields.ts'
import type { ManifestInput } from '../kernel/manifest.ts'
import { parsePermission, wordsOf } from '../kernel/permission.ts'
import { type ExtismSettings, MAX_VAR_BYTES, mountAt } from '../sandbox/kinds/pdk/abi.ts'
import { Fault } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'
import { clip } from '../wire/problem.ts'
import { checkPin } from './pin.ts'
import { MAX_BINARY_BYTES, readPluginFile } from './plugin-files.ts'
import type { Found } from './source.ts'

/** What an Extism manifest says besides where its module is. */
export interface Declared extends Pick<ManifestInput, 'permissions' | 'limits' | 'uses'> {
  /** The defaults. */
  config?: Record<string, string>
  /** What it may add to the memory that it starts with. */
  maxPages?: number
  settings?: ExtismSettings
}

const count = v.pipe(
  v.number(expected('a number')),
  v.safeInteger('Write a whole number.'),
  v.minValue(0),
) as Field<number>

const module = fields({
  path: optional(text),
  data: optional(text),
  url: optional(checked(text, () => 'Loading fetches nothing. Fetch the file with mortise add URL, or give its path.')),
  name: optional(text),
  hash: optional(text),
})

const MANIFEST = fields({
  wasm: checked(list(module), ({ length }) => length !== 1 && 'Give one module. Several are not linked.'),
  config: optional(table(text)),
  allowed_hosts: optional(list(text)),
  allowed_paths: optional(table(text)),
  memory: optional(
    fields({ max_pages: optional(count), max_http_response_bytes: optional(count), max_var_bytes: optional(count) }),
  ),
  timeout_ms: optional(count),
})

/** `value` is the JSON in `file`. */
export function inExtismManifest(value: unknown, file: string): Found {
  const refuse = (problem: string): never => {
    throw new Fault('invalid-plugin', printable(`${file}: ${clip(problem, 500)}`))
  }
  const { output, issues } = v.safeParse(MANIFEST, value, { abortEarly: true })
  if (issues) refuse(`${v.getDotPath(issues[0])}: ${issues[0].message}`)
  const { wasm, config, allowed_hosts, allowed_paths, memory, timeout_ms } = output as v.InferOutput<typeof MANIFEST>
  const [{ path, data, hash }] = wasm
  if ((path === undefined) === (data === undefined)) refuse('wasm.0: Give either path or data.')

  const binaryFile = path === undefined ? file : resolve(dirname(file), path)
  const bytes = data === undefined ? readPluginFile(binaryFile, MAX_BINARY_BYTES) : Buffer.from(data, 'base64')
  checkPin(bytes, binaryFile, hash)
  try {
    const declared: Declared = {
      // `*` declares no host in particular, so the grants say which.
      permissions: [
        ...(allowed_hosts ?? []).filter((host) => host !== '*').map((host) => wordsOf(parsePermission(`net:${host}`))),
        ...Object.entries(allowed_paths ?? {}).flatMap(([host, guest]) => mountWords(guest, host.startsWith('ro:'))),
      ],
      limits: { timeout: timeout_ms || undefined, httpBody: memory?.max_http_response_bytes },
      config,
      maxPages: memory?.max_pages,
      settings: { maxVarBytes: Math.min(memory?.max_var_bytes ?? Infinity, MAX_VAR_BYTES) },
    }
    const open = allowed_hosts?.includes('*') ? ['net', 'secret', 'kv'] : ['secret', 'kv']
    return { path: resolve(file), declared, open, binary: () => ({ file: binaryFile, read: () => bytes }) }
  } catch (error) {
    return refuse(Fault.from(error).message)
  }
}

/** The permissions for a folder that a plugin sees at this path. */
export function mountWords(guestPath: string, readOnly: boolean): string[] {
  const mount = mountAt(guestPath)
  return readOnly ? [`fs:read:${mount}`] : [`fs:read:${mount}`, `fs:write:${mount}`]
}
