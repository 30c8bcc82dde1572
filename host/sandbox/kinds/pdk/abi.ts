// What Extism's PDKs expect of their host.
import type { FunctionType } from '../../../meter/types.ts'
import { Fault } from '../../../wire/fault.ts'

export const ENV = 'extism:host/env'
export const WASI = 'wasi_snapshot_preview1'

export interface Import {
  module: string
  name: string
  type: FunctionType
}

export interface ExtismBlueprint {
  kind: 'extism'
  plan?: undefined
  imports: Import[]
  /** The functions that can be called: they take nothing, and return a status or nothing. */
  exports: string[]
  others: string[]
  usesWasi: boolean
  /** The bytes of memory that an instance starts with. */
  initialBytes: number
}

/** Where hosts of Extism differ from each other. A journal keeps these, since the guest can observe them. */
export interface ExtismSettings {
  /** Variables are kept by `kv`, and outlast the instance. */
  kv?: boolean
  /** The least level that is logged, from 0 for `trace` to 4 for `error`. */
  logLevel?: number
  maxVarBytes?: number
  /** It runs under `mortise/extism`, which keeps its variables and has to tell its log from WASI's output. */
  embedded?: boolean
  hidesHeaders?: boolean
}

/** The capabilities by which `mortise/extism` keeps variables. No import has an id of three words. */
export const VARIABLES = { get: 'embedder.variables.get', set: 'embedder.variables.set' }

/** Extism's own default for all of a plugin's variables. The host holds them, so they have to be bounded. */
export const MAX_VAR_BYTES = 2 ** 20

/** Extism names a folder by any path. Here `/mnt/data` is the mount `mnt.data`, and `/` is the mount `root`. */
export const pathOfMount = (mount: string): string => (mount === 'root' ? '/' : `/${mount.replaceAll('.', '/')}`)

export function mountAt(path: string): string {
  const parts = path.split('/').filter((part) => part !== '' && part !== '.')
  if (parts.every((part) => /^[\w-]+$/.test(part)) && parts.join() !== 'root') return parts.join('.') || 'root'
  throw new Fault('invalid-input', `A folder cannot be mounted at ${path}. Use letters, digits, _ and -, as in /data.`)
}

/** The first of these that a module exports starts its language's runtime. */
export const INITIALIZERS = ['_initialize', '__wasm_call_ctors', 'hs_init']

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error'] as const

export const spell = ({ params, results }: FunctionType): string => `${params.join(' ')} -> ${results.join(' ')}`.trim()

const typed = (type: string, names: string): [string, string][] => names.split(' ').map((name) => [name, type])

export const ENV_TYPES: Record<string, string> = Object.fromEntries([
  ...typed('-> i32', 'http_status_code get_log_level'),
  ...typed('-> i64', 'input_length input_offset error_get http_headers'),
  ...typed('i64 ->', 'free error_set log_trace log_debug log_info log_warn log_error'),
  ...typed('i64 -> i32', 'load_u8 input_load_u8'),
  ...typed('i64 -> i64', 'alloc length length_unsafe load_u64 input_load_u64 config_get var_get'),
  ...typed('i64 i32 ->', 'store_u8'),
  ...typed('i64 i64 ->', 'store_u64 output_set var_set'),
  ...typed('i64 i64 -> i64', 'http_request'),
])

/** A host function's values are numbers, and it has one result at most. */
export function isHostFunction({ module, type: { params, results } }: Import): boolean {
  const isNumber = (type: string): boolean => /^[if](32|64)$/.test(type)
  return module !== ENV && module !== WASI && results.length <= 1 && [...params, ...results].every(isNumber)
}
