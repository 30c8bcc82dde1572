// WIT for all of WASI, written from the host's own table, so that a function that is added there is fuzzed too.
import { INTERFACES, typesOf } from '../../../sandbox/wasi/signatures.ts'

/** The ways to a socket. None gives one, so its methods cannot be reached. */
const SOCKETS = {
  'sockets/instance-network': 'instance-network() -> own<network>',
  'sockets/tcp-create-socket':
    'create-tcp-socket(family: enum { ipv4, ipv6 }) -> result<own<tcp-socket>, enum { unknown, access-denied }>',
  'sockets/udp-create-socket':
    'create-udp-socket(family: enum { ipv4, ipv6 }) -> result<own<udp-socket>, enum { unknown, access-denied }>',
}

/** The innermost type that WIT wants a name for. */
const NAMELESS = /(record|variant|enum|flags) (\{[^{}]*\})/

/** The imports of a world that has all of WASI, and the packages that they are from. */
export function wasiWit(): { imports: string; packages: string } {
  const interfaces = Object.entries({ ...INTERFACES, ...SOCKETS }).map(([from, lines]) => ({
    from,
    functions: typesOf(lines),
  }))
  const resourcesIn = (functions: Map<string, string>): Set<string> =>
    new Set([...[...functions.values()].join().matchAll(/(?:own|borrow)<([\w-]+)>/g)].map(([, name]) => name))
  const homes = new Map<string, string>()
  for (const { from, functions } of interfaces)
    for (const name of resourcesIn(functions)) if (!homes.has(name)) homes.set(name, from)

  const packages = new Map<string, string>()
  for (const { from, functions } of interfaces) {
    const [space, name] = from.split('/')
    const members = (resource?: string): string =>
      [...functions].flatMap(([func, type]) => (resourceOf(func) === resource ? memberOf(func, type) : [])).join('\n')
    const resources = [...resourcesIn(functions)].map((resource) => {
      const home = homes.get(resource) as string
      if (home === from) return `resource ${resource} { ${members(resource)} }`
      return `use ${home.startsWith(`${space}/`) ? home.split('/')[1] : `wasi:${home}@0.2.0`}.{${resource}};`
    })
    packages.set(
      space,
      `${packages.get(space) ?? ''} interface ${name} { ${named([...resources, members()].join('\n'))} }`,
    )
  }
  return {
    imports: interfaces.map(({ from }) => `import wasi:${from}@0.2.0;`).join('\n'),
    packages: [...packages].map(([space, body]) => `package wasi:${space}@0.2.0 { ${body} }`).join('\n'),
  }
}

const resourceOf = (func: string): string | undefined =>
  /^\[constructor](.*)/.exec(func)?.[1] ?? /^(.*)\./.exec(func)?.[1]

function memberOf(func: string, type: string): string {
  const spelled = type
    .replace(/self: borrow<[\w-]+>(, )?/, '')
    .replace(/([\w-]+):/g, '%$1:')
    .replaceAll('result<_, _>', 'result')
    .replaceAll(', _>', '>')
  if (func.startsWith('[constructor]')) return `${spelled.replace('func', 'constructor').replace(/ -> .*/, '')};`
  const isStatic = func.includes('.') && !type.includes('(self:')
  return `%${func.split('.').at(-1)}: ${isStatic ? 'static ' : ''}${spelled};`
}

function named(body: string, count = 0): string {
  const [whole, kind, members] = NAMELESS.exec(body) ?? []
  return whole ? `${kind} t${count} ${members} ${named(body.replaceAll(whole, `t${count}`), count + 1)}` : body
}
