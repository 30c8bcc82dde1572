import { AT, CALL } from './script.ts'

export interface CoreImport {
  module: string
  name: string
  params: string[]
  result?: string
}

const FROM_I64: Record<string, string> = {
  i32: 'i32.wrap_i64',
  i64: '',
  f32: 'i32.wrap_i64 f32.reinterpret_i32',
  f64: 'f64.reinterpret_i64',
}

/**
 * The text of a puppet. `$perform` runs the script at the start of its memory. `own` are functions that a script can call
 * too, and come after the imports in its numbering.
 */
export function puppet(imports: CoreImport[], fields: string, own: Omit<CoreImport, 'module'>[] = []): string {
  const all = [...imports.map((one, index) => ({ ...one, name: index })), ...own]
  const declared = imports.map(
    ({ module, name, params, result = '' }) =>
      `(import "${module}" "${name}" (func (param ${params.join(' ')}) (result ${result})))`,
  )
  const callers = all.map(({ name, params, result }, index) => {
    const args = params.map((type, place) => `(call $arg (local.get 0) (i32.const ${place})) ${FROM_I64[type]}`)
    const widen = result === 'i64' ? '' : result ? 'i64.extend_i32_u' : '(i64.const 0)'
    return `(func $call${index} (type $caller) ${args.join(' ')} call ${name} ${widen})`
  })
  return `(module (type $caller (func (param i32) (result i64)))
    ${declared.join('\n')} ${callers.join('\n')}
    (memory (export "memory") 2) (table funcref (elem ${all.map((_, index) => `$call${index}`).join(' ')}))
    (func $arg (param $call i32) (param $place i32) (result i64) (local $value i64)
      (local.set $value (i64.load offset=${CALL.args} (i32.add (local.get $call) (i32.shl (local.get $place) (i32.const 3)))))
      (if (result i64) (i32.and (i32.shr_u (i32.load offset=${CALL.earlier} (local.get $call)) (local.get $place)) (i32.const 1))
        (then (i64.load (i32.wrap_i64 (local.get $value)))) (else (local.get $value))))
    (func $perform (local $call i32) (local $result i32) (local $left i32)
      (loop $each
        (br_if 1 (i32.eqz (local.tee $left (i32.load offset=${CALL.times} (local.get $call)))))
        (loop $again
          (i64.store offset=${AT.results} (local.get $result) (call_indirect (type $caller) (local.get $call) (i32.load (local.get $call))))
          (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
        (local.set $call (i32.add (local.get $call) (i32.const ${CALL.size})))
        (local.set $result (i32.add (local.get $result) (i32.const 8)))
        (br $each)))
    ${fields})`
}
