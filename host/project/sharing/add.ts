import { existsSync } from 'node:fs'
import { replaceFile } from '../../author/build.ts'
import { checkName } from '../../kernel/manifest.ts'
import { nameOfFile } from '../../platform/bare.ts'
import { sha256 } from '../../platform/cache.ts'
import { FileLoader, type Inspection } from '../../platform/loader.ts'
import { isWasm, packedManifest } from '../../platform/packed.ts'
import { Sandbox } from '../../sandbox/sandbox.ts'
import { Fault } from '../../wire/fault.ts'
import type { PluginEntry } from '../project.ts'
import { carriedOver, newlyAsked, spelledOut } from './consent.ts'
import type { Draft } from './draft.ts'
import { listPlugins } from './list.ts'
import { type Origin, originOf } from './origin.ts'
import { withEntry } from './project-text.ts'

export interface AddOptions {
  as?: string
  grant?: string[]
  /** The SHA-256 that the file must have. */
  hash?: string
}

/** A plugin that has been fetched and checked. Nothing of it has run, and nothing is written yet. */
export interface Addition {
  name: string
  inspection: Inspection
  /** For an update: what the version before did not ask for, and the grants that were cut so as not to cover it. */
  update?: { fresh: string[]; narrowed: string[] }
  grants: string[]
  save(grants: string[]): Promise<void>
}

/** `word` is a path, a URL, `npm:NAME@RANGE`, or the name of a plugin to fetch again from where it came. */
export async function prepareAddition(draft: Draft, word: string, options: AddOptions): Promise<Addition> {
  const { folder, project } = draft
  const again = options.as ? undefined : project.plugins.find(({ name, source }) => source && name === word)
  const origin = again ? originOf(again.source as string, folder) : originOf(word, folder, '.')
  const bytes = await fetchChecked(origin, options.hash)

  const loader = new FileLoader(new Sandbox())
  const old = again ?? predecessor(draft, origin, options.as)
  const isBare = packedManifest(bytes, origin.source) === undefined
  const ownName = async (): Promise<string> =>
    isBare ? nameOfFile(origin.file) : (await loader.open(bytes)).manifest.name
  const name = checkName(options.as ?? old?.name ?? (await ownName()))
  const path = old?.path ?? draft.pathOf(`plugins/${name}.wasm`)
  if (!old) await checkVacant(draft, name, path, origin)

  const inspection = await loader.inspect(bytes, { as: name })
  const { asks } = inspection
  const spelled = draft.spell(path)
  const before = draft.pins[spelled]?.asks ?? []
  const fresh = newlyAsked(before, asks)
  const kept = carriedOver(old?.grant ?? [], before, fresh)
  // A bare binary declares what it is granted.
  const { manifest } = await loader.open(bytes, { as: name, grant: options.grant })
  return {
    name,
    inspection,
    update: old && { fresh, narrowed: (old.grant ?? []).filter((words) => !kept.includes(words)) },
    grants: [...new Set([...kept, ...spelledOut(options.grant ?? [], name, manifest)])],
    save(grant): Promise<void> {
      const entry = { name, path: spelled, source: origin.source, grant }
      const text = withEntry(draft.text, old && project.plugins.indexOf(old), entry)
      return draft.save(text, { ...draft.pins, [spelled]: { sha256: inspection.hash, asks } }, () =>
        replaceFile(path, bytes),
      )
    },
  }
}

async function fetchChecked({ source, fetch }: Origin, hash?: string): Promise<Uint8Array> {
  const bytes = await fetch(hash !== undefined)
  if (hash !== undefined && sha256(bytes) !== hash.toLowerCase()) {
    throw new Fault('invalid-plugin', `${source} has the SHA-256 ${sha256(bytes)}, and not ${hash}.`)
  }
  if (isWasm(bytes)) return bytes
  throw new Fault('invalid-plugin', `${source} is not WebAssembly. Give a .wasm file, or a plugin's folder.`)
}

/** Only the operator or the origin makes a plugin the update of another, never a name that its manifest claims. */
function predecessor({ project, folder }: Draft, { identity }: Origin, as?: string): PluginEntry | undefined {
  const found = project.plugins.filter(
    ({ name, source }) => source && (as ? name === as : originOf(source, folder).identity === identity),
  )
  if (found.length < 2) return found[0]
  const names = found.map(({ name }) => name).join(', ')
  throw new Fault('invalid-input', `It is in the project more than once (${names}). Say which with --as.`)
}

async function checkVacant(draft: Draft, name: string, path: string, origin: Origin): Promise<void> {
  const others = (await listPlugins(draft.project)).filter((other) => other.path !== origin.identity || other.listed)
  const taken = others.find((other) => other.name?.toLowerCase() === name.toLowerCase())
  if (taken) {
    const replace = taken.source ? `, or give it that one's place, grants and data with --as ${taken.name}` : ''
    throw new Fault('invalid-input', `The project has another ${taken.name}. Name this one with --as NAME${replace}.`)
  }
  if (existsSync(path) && path !== origin.identity) {
    throw new Fault('invalid-input', `${draft.spell(path)} is already there. Move it, or give another name with --as.`)
  }
}
