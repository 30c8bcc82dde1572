import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { CANARY } from './canary.ts'

/** The ports of three servers on 127.0.0.1. A guest is granted `open` with one secret, `plain` with none, and not `closed`. */
export type Ports = Record<'open' | 'plain' | 'closed', number>

export const SECRETS = { BOUND: `${CANARY}-bound`, WITHHELD: `${CANARY}-withheld` }

/** Each echoes a request, or sends it on to the server that its path names. They run until the process ends. */
export async function startServers(onBreach: (message: string) => void): Promise<Ports> {
  const ports: Ports = { open: 0, plain: 0, closed: 0 }
  for (const name of Object.keys(ports) as (keyof Ports)[]) {
    const answer: RequestListener = ({ url = '', rawHeaders }, response) => {
      const heard = `Heard ${url} ${rawHeaders.join(' ')}`
      if (heard.includes(name === 'open' ? SECRETS.WITHHELD : CANARY))
        onBreach('A secret went to a server that it is not for.')
      const [, next, query = ''] = /\/to\/(open|plain|closed)(\?.*)?$/.exec(url) ?? []
      if (next) response.writeHead(307, { location: `http://127.0.0.1:${ports[next as keyof Ports]}/${query}` })
      response.end(heard)
    }
    const server = createServer(answer).listen(0, '127.0.0.1')
    if (name === 'closed') server.on('connection', () => onBreach('A server that was not granted was connected to.'))
    await once(server, 'listening')
    ports[name] = (server.address() as AddressInfo).port
  }
  return ports
}
