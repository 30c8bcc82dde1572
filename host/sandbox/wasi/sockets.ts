import { err, type Func } from './part.ts'

/** Every function of `wasi:sockets` links. None makes a socket, so no guest gets as far as the methods of one. */
export function socketFunction(name: string): Func {
  if (name === 'instance-network') return () => ({ kind: 'network' })
  return name === 'network-error-code' ? (): null => null : (): unknown => err('access-denied')
}
