// The puppet that is a core module. It imports all of Extism's functions and all of WASI preview 1.
import { ENV, ENV_TYPES, WASI } from '../../../sandbox/kinds/pdk/abi.ts'
import { text } from '../../values.ts'
import { assemble } from '../tools.ts'
import { type CoreImport, puppet } from './puppet.ts'
import { inputOf, NAMES } from './requests.ts'
import { type Argument, AT, type Earlier, type Script } from './script.ts'
import type { Targets } from './targets.ts'

/** What each parameter is for. `long` is an `i64`, and `path` and `buffers` are two parameters each. */
const PREVIEW1: Record<string, string> = {
  'args_get args_sizes_get environ_get environ_sizes_get': 'out out',
  clock_res_get: 'bits out',
  clock_time_get: 'bits long out',
  fd_advise: 'fd long long bits',
  'fd_allocate fd_fdstat_set_rights': 'fd long long',
  'fd_close fd_datasync fd_sync': 'fd',
  'fd_fdstat_get fd_filestat_get fd_prestat_get fd_tell': 'fd out',
  'fd_fdstat_set_flags sock_shutdown': 'fd bits',
  fd_filestat_set_size: 'fd long',
  fd_filestat_set_times: 'fd long long bits',
  'fd_pread fd_pwrite': 'fd buffers long out',
  fd_prestat_dir_name: 'fd out size',
  'fd_read fd_write': 'fd buffers out',
  fd_readdir: 'fd out size long out',
  fd_renumber: 'fd fd',
  fd_seek: 'fd long bits out',
  'path_create_directory path_remove_directory path_unlink_file': 'fd path',
  path_filestat_get: 'fd bits path out',
  path_filestat_set_times: 'fd bits path long long bits',
  path_link: 'fd bits path fd path',
  path_open: 'fd bits path bits rights rights bits out',
  path_readlink: 'fd path out size out',
  path_rename: 'fd path fd path',
  path_symlink: 'path fd path',
  poll_oneoff: 'subscription out bits out',
  'proc_exit proc_raise': 'bits',
  random_get: 'out size',
  sched_yield: '',
  sock_accept: 'fd bits out',
  sock_recv: 'fd buffers bits out out',
  sock_send: 'fd buffers bits out',
}

type Import = CoreImport & { roles?: string[] }

const wordsOf = (text: string): string[] => text.split(' ').filter(Boolean)
const typesOf = (role: string): string[] =>
  /long|rights/.test(role) ? ['i64'] : /path|buffers/.test(role) ? ['i32', 'i32'] : ['i32']

export const EXTISM_IMPORTS: Import[] = [
  ...Object.entries(ENV_TYPES).map(([name, type]) => {
    const [params, [result]] = type.split('->').map(wordsOf)
    return { module: ENV, name, params, result }
  }),
  { module: 'neighbour', name: 'echo', params: ['i64', 'f64'], result: 'i64' },
  ...Object.entries(PREVIEW1).flatMap(([names, roles]) =>
    wordsOf(names).map((name) => {
      const result = name === 'proc_exit' ? undefined : 'i32'
      return { module: WASI, name, roles: wordsOf(roles), params: wordsOf(roles).flatMap(typesOf), result }
    }),
  ),
]

const indexOf = (name: string): number => EXTISM_IMPORTS.findIndex((one) => one.name === name)
/** The puppet's own function, which copies some of its memory to a new block. */
const BLOCK = EXTISM_IMPORTS.length
const SHOWN = AT.heap - AT.results
const OFTEN = ['path_open', 'path_open', 'fd_read', 'fd_write', 'http_request', 'var_get'].map(
  (name) => EXTISM_IMPORTS[indexOf(name)],
)

export function extismPuppet(): Promise<Uint8Array> {
  const fields = `
    (func $block (param $at i32) (param $left i32) (result i64) (local $block i64)
      (local.set $block (call ${indexOf('alloc')} (i64.extend_i32_u (local.get $left))))
      (loop $each (if (local.get $left) (then
        (local.set $left (i32.sub (local.get $left) (i32.const 1)))
        (call ${indexOf('store_u8')} (i64.add (local.get $block) (i64.extend_i32_u (local.get $left)))
          (i32.load8_u (i32.add (local.get $at) (local.get $left))))
        (br $each))))
      (local.get $block))
    (func (export "run") (local $at i32)
      (loop $each
        (i64.store (local.get $at) (call ${indexOf('input_load_u64')} (i64.extend_i32_u (local.get $at))))
        (br_if $each (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const ${AT.results}))))
      (call $perform)
      (call ${indexOf('output_set')} (call $block (i32.const ${AT.results}) (i32.const ${SHOWN})) (i64.const ${SHOWN})))`
  return assemble(puppet(EXTISM_IMPORTS, fields, [{ name: '$block', params: ['i32', 'i32'], result: 'i64' }]))
}

/** Fills a script, and gives the imports that it calls. Blocks last for one call, so it has several that share them. */
export function writeExtismCalls(script: Script, targets: Targets): CoreImport[] {
  const { random } = script
  const earlier: Earlier[] = []
  const block = (content: string): Earlier => script.call(BLOCK, script.span(content))

  function argumentsFor(role: string): Argument[] {
    if (role === 'path') return script.span(targets.path())
    if (role === 'out') return [script.out()]
    if (role === 'subscription')
      return [script.words(random.list(48, (place) => (place % 12 === 7 ? 0 : random.below(3))))]
    if (role === 'buffers')
      return [
        script.words([script.out(), Number(BigInt.asUintN(32, BigInt(script.number())))]),
        script.goesWild ? 0x7fff_ffff : 1,
      ]
    if (role === 'long' || role === 'size' || script.goesWild) return [random.chance(0.4) ? 0 : script.number()]
    if (role === 'rights') return [random.pick([2, 64, 66, -1])]
    return [role === 'fd' ? random.below(10) : random.pick([0, 0, 1, random.below(16)])]
  }

  function argumentsOf({ name, params, roles }: Import): Argument[] {
    if (roles) return roles.flatMap(argumentsFor)
    if (name === 'http_request') {
      const { url, method, headers } = Object(inputOf('http.fetch', random, targets))
      const body = block(text(random))
      return [
        block(JSON.stringify({ url, method, headers }, (_, value) => (typeof value === 'bigint' ? 0 : value))),
        body,
      ]
    }
    return params.map((type) => {
      if (type !== 'i64' || /alloc|input/.test(name) || script.goesWild) return script.number()
      return earlier.length > 0 && random.chance(0.1) ? random.pick(earlier) : block(random.pick(NAMES))
    })
  }

  const chosen: Import[] = []
  for (let left = 1 + random.below(4); left > 0 && script.hasRoom; left--) {
    const func = random.pick(random.chance(0.3) ? OFTEN : EXTISM_IMPORTS)
    // A request frees its block, where something else may then lie.
    const result = script.call(
      EXTISM_IMPORTS.indexOf(func),
      argumentsOf(func),
      func.name === 'http_request' ? 1 : script.times(),
    )
    if (func.result === 'i64') earlier.push(result)
    chosen.push(func)
  }
  return chosen
}
