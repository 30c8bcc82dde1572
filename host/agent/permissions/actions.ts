import { realpathSync } from 'node:fs'
import { posix } from 'node:path'
import type { Call } from '../../kernel/calls/call.ts'
import type { Offer } from '../../kernel/calls/registry.ts'
import { stringify } from '../../wire/json.ts'
import { HARNESS } from '../harness.ts'
import type { Scope } from '../scope.ts'
import type { ActionKind } from '../sessions/entries.ts'
import { SHELL } from '../tools/shell.ts'

/** Something that a mode, a policy or a person has a say in. */
export interface Action {
  kind: ActionKind
  /** The plugin that would act. */
  plugin: string
  capability: string
  /** The path, URL, command or capability. */
  target: string
  /** Final: every hook has run, and the schema has passed it. */
  input: unknown
}

export interface Attempt extends Action {
  /** What a standing approval covers: one plugin's right to one mount, host or capability. */
  right: string
  /** For a write, each path with its mount. */
  paths?: string[]
  inWorkspace?: boolean
}

export interface Setting {
  /** A real path. */
  workspace: string
  /** The host's own, which a plugin has unless it was given others. */
  mounts: Readonly<Record<string, string>>
  /** The plugin that provides `model.chat`. */
  model: string
}

/** What a call would do, going by the service that it reaches and never by what a manifest claims. */
export function attemptOf(
  call: Call,
  scope: Scope | undefined,
  { workspace, mounts, model }: Setting,
): Attempt | undefined {
  const { from, input } = call
  const offer = call.offer as Offer
  const capability = offer.capability.id
  // Code in the process is asked about as a whole, since it needs no service to act.
  if (from?.trusted || (!from && scope?.role !== 'tool')) return undefined
  const attempt = (kind: ActionKind, plugin: string, target: string, right = capability): Attempt => {
    return { kind, plugin, capability, target, input, right: `${plugin} ${right}` }
  }

  if (!offer.needs || !from) {
    const provider = offer.plugin?.name ?? offer.listing?.plugin ?? 'another host'
    const isOwn = provider === HARNESS || (scope?.role === 'model' && capability === 'model.chat')
    // What runs on another node reaches that node's services, of which nothing is seen here.
    if (isOwn || (offer.plugin?.release.trusted === false && !offer.plugin.elsewhere))
      return from ? undefined : attempt('tool', provider, capability)
    if (capability === `${SHELL}.run`) return attempt('shell', provider, String((input as { command: string }).command))
    return attempt('unsandboxed', provider, capability)
  }

  if (capability === 'admin.restart') return attempt('restart', from.name, stringify(input))
  if (capability === 'http.fetch') {
    // To reach its API is what a model is for.
    if (scope ? scope.role === 'model' : from.name === model) return undefined
    const { url, method } = input as { url: string; method?: string }
    return attempt('fetch', from.name, `${method ?? 'GET'} ${url}`, URL.canParse(url) ? new URL(url).origin : url)
  }
  if (!capability.startsWith('fs.')) return undefined
  const need = offer.needs(input, call).find((words) => words.startsWith('fs:write:'))
  if (!need) return undefined
  const given = input as Record<string, string>
  const paths = (capability === 'fs.rename' ? [given.from, given.to] : [given.path]).map(posix.normalize)
  const folder = from.options.mounts?.workspace ?? mounts.workspace
  const inWorkspace = need === 'fs:write:workspace' && leadsTo(folder, workspace)
  return { ...attempt('write', from.name, paths.join(' to '), need), paths, inWorkspace }
}

function leadsTo(folder: string | undefined, real: string): boolean {
  try {
    return folder !== undefined && realpathSync.native(folder) === real
  } catch {
    return false
  }
}
