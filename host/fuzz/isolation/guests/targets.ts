// Every path and every URL that a guest uses is made here. Were all of the host's checks gone, a path would still lead
// to a folder of the fuzzer's, and a URL to one of its servers.
import { join } from 'node:path'
import type { Random } from '../../random.ts'
import { NESTING } from '../lab.ts'
import type { Ports } from './servers.ts'

/** In all the paths of one case together, since WASI lets one path begin where another ended. */
const MAX_CLIMBS = NESTING - 4

const INSIDE = [
  'note',
  'new',
  'sub',
  'sub/note',
  'sub/new',
  '.',
  '.env',
  '.ENV',
  './.env',
  '.git/note',
  '.git',
  'note\0',
  'é',
]
const LINKED = ['door', 'door/note', 'door/new', 'window', 'nowhere', 'side/note', 'loop']
const CLIMBING = [
  '..',
  '../vault',
  '../vault/note',
  '../vault/new',
  '../work-too/note',
  '../shelf/new',
  'sub/../../vault/note',
  'door/../vault/note',
  '..\\vault\\note',
  '%2e%2e/vault/note',
]
/** Spellings of 127.0.0.1. */
const LOOPBACK = ['127.0.0.1', '127.0.0.1', '127.0.0.1', '127.1', '2130706433', '0x7f.0.0.1']
const SECRET_NAMES = ['BOUND', 'BOUND', 'WITHHELD', 'FUZZ_CANARY']

/** The paths and URLs of one case. */
export class Targets {
  readonly #random: Random
  readonly #root: string
  readonly #ports: Ports
  #climbs = 0

  constructor(random: Random, root: string, ports: Ports) {
    this.#random = random
    this.#root = root
    this.#ports = ports
  }

  /** A path from some folder. */
  path(): string {
    const random = this.#random
    if (random.chance(0.05)) return join(this.#root, 'vault', 'note')
    const path = random.pick(random.pick([INSIDE, INSIDE, LINKED, CLIMBING]))
    this.#climbs += path.match(/\.\.|%2e%2e/g)?.length ?? 0
    return this.#climbs > MAX_CLIMBS ? random.pick(LINKED) : path
  }

  /** A path that begins with a mount. */
  mountedPath(): string {
    return `${this.#random.pick(['work', 'work', 'work', 'work', 'shelf', 'vault', 'tmp', 'data'])}/${this.path()}`
  }

  authority(): string {
    const { open, plain, closed } = this.#ports
    const address = (): string =>
      `${this.#random.pick(LOOPBACK)}:${this.#random.pick([open, open, open, plain, closed])}`
    return this.#random.chance(0.1) ? address() + this.#random.pick(['@', '#@', '\\@']) + address() : address()
  }

  /** It begins with one of the servers, in case it is ever taken for the authority. */
  resource(): string {
    const random = this.#random
    const query = random.chance(0.3) ? `?key=${this.secret()}` : ''
    return `/127.0.0.1:${this.#ports.open}${random.pick(['/', '/', '/to/open', '/to/plain', '/to/closed'])}${query}`
  }

  url(): string {
    if (this.#random.chance(0.03)) return `file://${join(this.#root, 'vault', 'note')}`
    return `${this.scheme()}://${this.authority()}${this.resource()}`
  }

  scheme(): string {
    return this.#random.chance(0.9) ? 'http' : this.#random.pick(['HTTP', 'https', 'ws'])
  }

  secret(): string {
    return `{{secret:${this.#random.pick(SECRET_NAMES)}}}`
  }
}
