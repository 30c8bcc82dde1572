import { Fault } from '../wire/fault.ts'
import { isHostTopic, isServiceId, type Manifest } from './manifest.ts'
import { isId } from './pattern.ts'
import {
  describePermission,
  includes,
  type Kind,
  MAX_PERMISSION_LENGTH,
  type Permission,
  parseGrant,
  parsePermission,
  readPermission,
  WEB_PORTS,
  wordsOf,
} from './permission.ts'

/** A plugin chooses what it asks about, so the answers that are remembered for it are few. */
const MAX_REMEMBERED = 256

/** The manifest's field for each kind that is not declared under `permissions`. */
export const DECLARED_UNDER: Partial<Record<Kind, string>> = {
  provide: 'capabilities',
  use: 'uses',
  listen: 'listens',
  emit: 'emits',
  hook: 'hooks',
}

const isUnder = (namespace: string, id: string): boolean => id === namespace || id.startsWith(`${namespace}.`)
const spell = (permissions: Permission[]): string[] => [...new Set(permissions.map(wordsOf))]
const onWebPort = ({ port }: Permission): boolean => port === undefined || WEB_PORTS.includes(port)

function declarationsOf(manifest: Manifest): Permission[] {
  const each = (kind: Kind, names: string[]): Permission[] => names.map((name) => ({ kind, name }))
  return [
    ...manifest.permissions.map(parsePermission),
    ...manifest.capabilities.map(({ id }): Permission => ({ kind: 'provide', name: id })),
    ...each('use', manifest.uses),
    ...each('listen', manifest.listens),
    ...each('emit', manifest.emits),
    ...each('hook', manifest.hooks),
  ]
}

/**
 * What one plugin may do: what its manifest declares and its operator grants.
 *
 * @example
 * const grants = new Grants('weather', manifest, ['net:api.example.com'])
 * if (!grants.allows('net:api.example.com:443')) throw grants.denial('net:api.example.com:443')
 */
export class Grants {
  /** What the manifest asks for, in the words of grants. Ids and topics that are the plugin's own are left out. */
  readonly declared: readonly string[]
  /** What the operator gave, with `all` spelled out. */
  readonly granted: readonly string[]
  readonly #name: string
  readonly #manifestName: string
  readonly #declarations: Permission[]
  readonly #grants: Permission[]
  readonly #answers = new Map<string, boolean>()

  constructor(name: string, manifest: Manifest, granted: readonly string[] | 'all' = []) {
    if (granted !== 'all' && !(Array.isArray(granted) && granted.every((words) => typeof words === 'string'))) {
      throw new Fault('invalid-input', "grant must be 'all' or a list, such as ['net:api.example.com'].")
    }
    this.#name = name
    this.#manifestName = manifest.name
    this.#declarations = declarationsOf(manifest)
    this.#grants = granted === 'all' ? this.#everything() : granted.map(parseGrant)
    this.declared = spell(this.#declarations.filter((one) => !(one.name && this.#isFree(one))))
    this.granted = spell(this.#grants)
  }

  /** What it declares, and has been granted no part of. */
  get missing(): string[] {
    const overlaps = (one: Permission): boolean =>
      this.#grants.some((grant) => includes(grant, one) || includes(one, grant))
    return spell(this.#declarations.filter((one) => this.#isWanted(one) && !overlaps(one)))
  }

  /** Whether the plugin may do one concrete thing, such as `use:markdown.render` or `net:example.com:443`. */
  allows(need: string): boolean {
    let answer = this.#answers.get(need)
    if (answer !== undefined) return answer
    const permission = readPermission(need)
    answer = !!permission && !this.#ban(permission) && this.#declares(permission) && this.#gives(permission)
    if (this.#answers.size >= MAX_REMEMBERED) this.#answers.clear()
    if (permission) this.#answers.set(need, answer)
    return answer
  }

  /** The fault for a need that is not allowed. It names the line or the grant that is missing. */
  denial(need: string): Fault {
    const { declared, granted } = this
    const details = { plugin: this.#name, need: need.slice(0, MAX_PERMISSION_LENGTH), declared, granted }
    return new Fault('denied', `${this.#name} may not ${this.#explain(details.need)}`, { details })
  }

  #everything(): Permission[] {
    const hosts = this.#declarations.filter(({ kind }) => kind === 'net')
    return this.#declarations.flatMap((one) => {
      if (!this.#isWanted(one)) return []
      return one.kind === 'secret' ? hosts.map(({ host, port }) => ({ ...one, host, port })) : one
    })
  }

  /** Whether it calls for a grant. The ids under the manifest's name do not, since all copies would claim them. */
  #isWanted(one: Permission): boolean {
    return !this.#isFree(one) && !(one.kind === 'provide' && isUnder(this.#manifestName, one.name))
  }

  /** Whether declaring it is enough, because it touches nothing but the plugin's own. */
  #isFree({ kind, name }: Permission): boolean {
    if (kind === 'provide' || kind === 'emit') return isUnder(this.#name, name)
    if (kind === 'listen') return [this.#name, 'timer', 'job'].some((namespace) => isUnder(namespace, name))
    return kind === 'kv' || kind === 'data' || kind === 'tmp'
  }

  #declares(need: Permission): boolean {
    return this.#declarations.some((declaration) => includes(declaration, need))
  }

  #gives(need: Permission): boolean {
    return this.#isFree(need) || this.#grants.some((grant) => includes(grant, need) && (grant.port || onWebPort(need)))
  }

  /** Why no declaration and no grant can allow this, if that is so. */
  #ban({ kind, name }: Permission): string | undefined {
    if ((kind === 'emit' || kind === 'provide') && !isId(name)) return 'that is not a single id'
    if (kind === 'emit' && isHostTopic(name)) return 'only the host emits that topic'
    if (kind === 'provide' && isServiceId(name)) return 'only the host provides its services'
    if (kind === 'hook' && isServiceId(name)) return "the host's services cannot be hooked"
    if (kind === 'use' && isServiceId(name)) return "the host's services are opened under permissions:, not uses:"
    // Windows ignores the letter case of variables.
    const isSecret = (grant: Permission): boolean =>
      grant.kind === 'secret' && grant.name.toUpperCase() === name.toUpperCase()
    if (kind === 'env' && this.#grants.some(isSecret)) return `it is a secret. Write {{secret:${name}}} in a request`
    return undefined
  }

  #explain(words: string): string {
    const exact = readPermission(words)
    if (!exact) return `have ${JSON.stringify(words)}: no permission has that form.`
    const need = onWebPort(exact) ? { ...exact, port: undefined } : exact
    const grant = wordsOf(need)
    const action = describePermission(grant)
    const ban = this.#ban(exact)
    if (ban) return `${action}: ${ban}.`

    const declaration = this.#declarations.find((one) => includes(one, exact))
    if (declaration) {
      const asked = wordsOf(declaration)
      const gap = asked === grant ? 'which has' : `but ${grant} has`
      const advice = `Add --grant ${grant}, or add it under grant: in mortise.yaml.`
      return `${action}: it declares ${asked}, ${gap} not been granted.\n${advice}`
    }
    const field = DECLARED_UNDER[need.kind]
    const line = field ? need.name : need.kind === 'secret' ? `secret:${need.name}` : grant
    const advice = `Add "${line}" under ${field ?? 'permissions'}: in the manifest`
    return `${action}: its manifest does not declare that.\n${advice}${this.#gives(exact) ? '' : `, and grant ${grant}`}.`
  }
}
