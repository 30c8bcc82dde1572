import { networkInterfaces } from 'node:os'
import ipaddr from 'ipaddr.js'
import { WEB_PORTS } from '../../kernel/permission.ts'

/** All of IPv6 that is routed on the internet. */
const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3')

export interface Reach {
  /** The plugin's grants. A trusted plugin has no need of any. */
  granted: readonly string[] | 'all'
  /** Ports of this machine that no plugin may reach. */
  reserved: { has(port: number): boolean }
}

const ownAddresses = (): string[] =>
  Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address))

/**
 * Why a plugin may not connect to an address that a granted host stands for, in words that follow the address.
 *
 * @example
 * objection('10.0.0.5', 443, { granted: ['net:db.example.com'], reserved: new Set() }) // 'is not a public address…'
 */
export function objection(given: string, port: number, reach: Reach, own = ownAddresses): string | undefined {
  const [written] = given.split('%', 1)
  if (!ipaddr.isValid(written)) return 'is not an address.'
  // An IPv4 address in IPv6 form is that IPv4 address.
  const address = ipaddr.process(written)
  const range = address.range()
  const isOwn = (): boolean =>
    range === 'loopback' ||
    range === 'unspecified' ||
    own().some((other) => ipaddr.process(other).toString() === address.toString())
  if (reach.reserved.has(port) && isOwn())
    return `is this machine, and port ${port} is the host's own. No grant opens it.`

  const isPublic = range === 'unicast' && (address instanceof ipaddr.IPv4 || address.match(GLOBAL_UNICAST))
  if (isPublic || reach.granted === 'all') return undefined
  const host = address.kind() === 'ipv4' ? address.toString() : new URL(`http://[${written}]`).hostname
  const grants = [`net:${host}:${port}`, ...(WEB_PORTS.includes(port) ? [`net:${host}`] : [])]
  if (grants.some((grant) => reach.granted.includes(grant))) return undefined
  return `is not a public address.\nIf that is meant, also grant ${grants.at(-1)}.`
}
