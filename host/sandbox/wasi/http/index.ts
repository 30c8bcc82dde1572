import { Fault } from '../../../wire/fault.ts'
import type { Func, Part } from '../part.ts'
import type { StreamError } from '../streams.ts'
import { errorCode } from './exchange.ts'
import { FIELDS } from './fields.ts'
import { handle, REQUEST_KINDS, REQUESTS } from './request.ts'
import { RESPONSE_KINDS, RESPONSES } from './response.ts'

/** These share an interface with the client's, so language runtimes import them whether or not they serve. */
const SERVING = [
  ...['method', 'path-with-query', 'scheme', 'authority', 'headers', 'consume'].map(
    (name) => `incoming-request.${name}`,
  ),
  ...['status-code', 'set-status-code', 'headers', 'body'].map((name) => `outgoing-response.${name}`),
  '[constructor]outgoing-response',
  'response-outparam.set',
  'response-outparam.send-informational',
]

const refuseToServe: Func = () => {
  throw new Fault('trap', 'The plugin tried to serve HTTP through WASI, which only sends. Offer a capability instead.')
}

export const PART: Part = {
  kinds: { fields: { shares: true }, ...REQUEST_KINDS, ...RESPONSE_KINDS },
  interfaces: {
    'http/outgoing-handler': { handle },
    'http/types': {
      ...FIELDS,
      ...REQUESTS,
      ...RESPONSES,
      ...Object.fromEntries(SERVING.map((name) => [name, refuseToServe])),
      'http-error-code': (_, { of, cause, message }: StreamError) => (of === 'file' ? null : errorCode(cause, message)),
    },
  },
}
