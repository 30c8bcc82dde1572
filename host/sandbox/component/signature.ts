import type { Plan, TypeId, WitFunc } from './plan.ts'

/** Types share their parts, so written out they can be exponentially long. No interface in use comes near this. */
const MAX_SIGNATURE = 8192

/** The full name of a function or a resource, such as `wasi:io/streams@0.2.3#input-stream`. */
export function qualifiedName(item: { interface: string; name: string }): string {
  return item.interface ? `${item.interface}#${item.name}` : item.name
}

/**
 * A function's type written out in full, which is equal for equal types, except that a resource goes by its name.
 * A very long one is cut, and ends in `…`.
 *
 * @example
 * signatureOf(plan, plan.exports[0]) // 'func(at: record { x: u32, y: u32 }) -> result<_, variant { gone, other(string) }>'
 */
export function signatureOf(plan: Plan, func: Pick<WitFunc, 'type'>): string {
  let text = ''

  function each<T>(open: string, items: T[], write: (item: T) => void, close: string): void {
    text += open
    for (let index = 0; index < items.length && text.length <= MAX_SIGNATURE; index++) {
      if (index > 0) text += ', '
      write(items[index])
    }
    text += close
  }

  function word(name: string): void {
    text += name
  }

  function field({ name, type }: { name: string; type: TypeId }): void {
    each(`${name}: `, [type], write, '')
  }

  function write(id: TypeId | null): void {
    const type = id === null ? ({ kind: '_' } as const) : plan.types[id]
    switch (type.kind) {
      case 'list':
        each('list<', [type.element], write, '>')
        break
      case 'option':
        each('option<', [type.some], write, '>')
        break
      case 'result':
        each('result<', [type.ok, type.err], write, '>')
        break
      case 'tuple':
        each('tuple<', type.items, write, '>')
        break
      case 'record':
        each('record { ', type.fields, field, ' }')
        break
      case 'variant':
        each(
          'variant { ',
          type.cases,
          (c) => (c.type === null ? word(c.name) : each(`${c.name}(`, [c.type], write, ')')),
          ' }',
        )
        break
      case 'enum':
      case 'flags':
        each(`${type.kind} { `, type.names, word, ' }')
        break
      case 'own':
      case 'borrow':
        word(`${type.kind}<${plan.resources[type.resource].name}>`)
        break
      default:
        word(type.kind)
    }
  }

  const { params, result } = plan.funcTypes[func.type]
  each('func(', params, field, ')')
  if (result !== null) each(' -> ', [result], write, '')
  return text.length > MAX_SIGNATURE ? `${text.slice(0, MAX_SIGNATURE)}…` : text
}
