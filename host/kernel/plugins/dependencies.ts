import { Fault } from '../../wire/fault.ts'
import type { Dependency } from '../manifest.ts'
import type { Plugin } from './plugin.ts'
import type { Release } from './release.ts'

/** The plugins that a release depends on, as far as they are there. */
function dependenciesOf({ manifest, plugin }: Release): Plugin[] {
  return manifest.depends.flatMap(({ name }) => plugin.kernel.plugins.get(name) ?? [])
}

/** Refuses a dependency that is missing or of the wrong version, and a cycle. */
export async function checkDependencies(release: Release): Promise<void> {
  const { plugins } = release.plugin.kernel
  for (const dependency of release.manifest.depends) {
    const found = plugins.get(dependency.name)
    if (!found) throw refusal(`${release.name} depends on ${dependency.name}, which is not loaded. Load that first.`)
    await checkVersion(release, dependency, found.release)
  }
  const cycle = wayBack(release)
  if (cycle) throw refusal(`These plugins depend on each other in a cycle: ${cycle.join(' -> ')}. Remove one link.`)
}

/** Refuses a new version that a running dependent does not accept. */
export async function checkDependents(next: Release): Promise<void> {
  for (const { release, accepting } of next.plugin.kernel.plugins.dependentsOf(next.plugin)) {
    const dependency = release.manifest.depends.find(({ name }) => name === next.name)
    if (dependency && accepting) await checkVersion(release, dependency, next)
  }
}

async function checkVersion(dependent: Release, { name, version: range }: Dependency, found: Release): Promise<void> {
  if (range === '*') return
  const { version } = found.manifest
  const { default: satisfies } = await import('semver/functions/satisfies.js')
  if (satisfies(version, range, { includePrerelease: true })) return
  throw refusal(`${dependent.name} depends on ${name} ${range}, and the version here is ${version}.`)
}

/** The names along a chain of dependencies that leads from a release to its own plugin. */
function wayBack(start: Release): string[] | undefined {
  const reachedFrom = new Map<Release, Release | undefined>([[start, undefined]])
  for (const release of reachedFrom.keys()) {
    for (const dependency of dependenciesOf(release)) {
      if (dependency === start.plugin) {
        const names = [start.name]
        for (let at: Release | undefined = release; at; at = reachedFrom.get(at)) names.unshift(at.name)
        return names
      }
      // All below a running plugin is running too, so it can lead back only to one that is being swapped.
      const settled = dependency.lifecycle.isUp && !start.plugin.lifecycle.isUp
      if (!settled && !reachedFrom.has(dependency.release)) reachedFrom.set(dependency.release, release)
    }
  }
  return undefined
}

const refusal = (message: string): Fault => new Fault('invalid-plugin', message)
