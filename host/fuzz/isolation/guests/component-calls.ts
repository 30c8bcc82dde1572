import type { Shape } from '../../../sandbox/component/abi/shape.ts'
import { encode } from '../../../wire/codec.ts'
import type { Random } from '../../random.ts'
import { anyValue, text } from '../../values.ts'
import { mutate } from '../parsers/mutate.ts'
import type { ComponentImport } from './component-puppet.ts'
import { anyRequest, HEADERS, inputOf, METHODS, TOPICS } from './requests.ts'
import { type Argument, AT, type Script } from './script.ts'
import type { Targets } from './targets.ts'

/** Chains that chance alone would seldom get to the end of. */
const OPENINGS = [
  '',
  'get-stdout get-stdin subscribe-duration',
  'get-directories descriptor.open-at descriptor.open-at descriptor.read descriptor.read-via-stream input-stream.read',
  'get-directories descriptor.open-at descriptor.write-via-stream output-stream.write descriptor.read-directory',
  `fields fields.append outgoing-request outgoing-request.set-authority outgoing-request.set-scheme
    outgoing-request.set-path-with-query handle future-incoming-response.get incoming-response.consume
    incoming-body.stream input-stream.blocking-read`,
  'fields outgoing-request outgoing-request.body outgoing-body.write request-options',
  'fields outgoing-response outgoing-response.body',
].map((names) => names.split(/\s+/).filter(Boolean))

type Flat = (number | bigint)[]

/** Writes the scripts of one case for a component. It keeps the handles that the host returns, to use and misuse them. */
export class ComponentCalls {
  readonly #imports: ComponentImport[]
  readonly #random: Random
  readonly #targets: Targets
  readonly #opening: string[]
  /** By the kind of resource. */
  readonly #handles = new Map<number, number[]>()
  #last: ComponentImport | undefined

  constructor(imports: ComponentImport[], random: Random, targets: Targets) {
    this.#imports = imports
    this.#random = random
    this.#targets = targets
    this.#opening = [...random.pick(OPENINGS)]
  }

  /** Fills a script, and gives the imports that it calls. */
  write(script: Script): ComponentImport[] {
    const random = this.#random
    const contract = this.#imports.filter(({ module }) => module.startsWith('mortise:plugin/'))
    const opening = this.#opening.shift()
    this.#last = undefined
    if (!opening && contract.length > 0 && random.chance(0.6)) {
      const calls = contract.filter(({ name }) => name === 'call')
      const chosen = random.list(1 + random.below(4), () => random.pick(random.chance(0.6) ? calls : contract))
      for (const func of chosen) script.call(this.#imports.indexOf(func), this.#request(func, script), script.times())
      return chosen
    }
    const others = this.#imports.filter((func) => !contract.includes(func))
    const isAtHand = ({ shape, drops }: ComponentImport): boolean =>
      (shape?.params.parts ?? [{ kind: 'own', resource: drops as number }]).every(
        ({ kind, resource }) => !/own|borrow/.test(kind) || !!this.#handles.get(resource)?.length,
      )
    const func =
      others.find(({ name }) => name.replace(/^\[\w+]/, '') === opening) ??
      random.pick(script.goesWild ? others : others.filter(isAtHand))
    const { shape, drops } = func
    const args = shape ? this.#lower(shape.params, '', script) : [this.#handle(drops as number, true, script)]
    script.call(this.#imports.indexOf(func), shape?.resultInMemory ? [...args, script.out()] : args, script.times())
    this.#last = func
    return [func]
  }

  /** Takes the handles from what the puppet returned. */
  read(shown: Uint8Array): void {
    const { result, resultInMemory } = this.#last?.shape ?? {}
    const page = Buffer.concat([Buffer.alloc(AT.results), shown])
    const visit = ({ kind, parts, offsets, cases, resource, size }: Shape, at: number): void => {
      if (at + size > page.length) return
      const payload = cases[page[at]]
      if (kind === 'own') this.#handles.set(resource, [...(this.#handles.get(resource) ?? []), page.readUInt32LE(at)])
      else if (payload) visit(payload, at + offsets[0])
      else if (kind !== 'list') for (const [index, part] of parts.entries()) visit(part, at + offsets[index])
      else
        for (let index = 0; index < Math.min(8, page.readUInt32LE(at + 4)); index++)
          visit(parts[0], page.readUInt32LE(at) + index * parts[0].size)
    }
    if (result) visit(result, resultInMemory ? AT.scratch : AT.results)
  }

  #request({ name }: ComponentImport, script: Script): Argument[] {
    const random = this.#random
    if (name === 'next') return [script.out()]
    if (name === 'cancel') return [script.goesWild ? script.number() : random.below(3)]
    const isEvent = name === 'emit' || name === 'dispatch'
    const id = isEvent ? random.pick(TOPICS) : anyRequest(random)
    let value = encode(isEvent ? anyValue(random) : inputOf(id, random, this.#targets), 'input', random.chance(0.3))
    // Only a value that leads nowhere may have its bytes changed.
    if (script.goesWild && !/^(fs|http)\./.test(id)) value = mutate(Buffer.from(value), random)
    const tag = script.goesWild ? random.below(4) : Number(typeof value === 'string')
    return [...script.span(id), tag, ...script.span(value), script.out()]
  }

  /** The core values of an argument. `name` is that of the parameter that it is in. */
  #lower(shape: Shape, name: string, script: Script): Flat {
    const random = this.#random
    const { kind, parts, cases, names, flat } = shape
    if (kind === 'own' || kind === 'borrow') return [this.#handle(shape.resource, kind === 'own', script)]
    if (kind === 'string') return script.span(this.#text(name))
    if (kind === 'list' && parts[0].kind === 'u8')
      return script.span(random.pick([this.#targets.secret(), text(random, 400)]))
    if (kind === 'list') {
      const items = random.list(random.size(4), () => this.#lower(parts[0], name, script))
      return [script.words(items.flat().map(Number)), script.goesWild ? 0x7fff_ffff : items.length]
    }
    if (cases.length > 0) {
      // The first case is the likeliest to be accepted, but for an option.
      const likeliest = Number(kind === 'option')
      const tag = script.goesWild ? cases.length : random.chance(0.7) ? likeliest : random.below(cases.length)
      const payload = cases[tag] ? this.#lower(cases[tag], name, script) : []
      return flat.map((_, place) => (place === 0 ? tag : (payload[place - 1] ?? 0)))
    }
    if (kind === 'flags' && !script.goesWild)
      return [name === 'flags' ? random.pick([1, 3]) : random.pick([0, 0, 1, random.below(2 ** names.length)])]
    if (kind === 'tuple' || kind === 'record')
      return parts.flatMap((part, index) => this.#lower(part, name || names[index], script))
    return [name === 'offset' && random.chance(0.7) ? 0 : script.number()]
  }

  #text(name: string): string {
    const targets = this.#targets
    if (name === 'authority') return targets.authority()
    if (name === 'scheme') return targets.scheme()
    if (name === 'path-with-query') return targets.resource()
    if (name.endsWith('path')) return targets.path()
    return this.#random.pick(name === 'method' ? METHODS : HEADERS)
  }

  #handle(resource: number, isGivenUp: boolean, script: Script): number | bigint {
    const held = this.#handles.get(resource) ?? []
    if (script.goesWild || held.length === 0) return this.#random.chance(0.8) ? this.#random.below(12) : script.number()
    const at = this.#random.chance(0.5) ? held.length - 1 : this.#random.below(held.length)
    return isGivenUp ? held.splice(at, 1)[0] : held[at]
  }
}
