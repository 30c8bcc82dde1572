// Shared code loads two large libraries with `import()`, which bundlers for Workers would inline whether or not it ran.
// The edge's build points those imports here, and only a bundled plugin that needs one of them brings it.
import { Fault } from '../wire/fault.ts'

export let RE2JS: typeof import('re2js').RE2JS | undefined

let satisfies: typeof import('semver/functions/satisfies.js') = () => {
  throw new Fault('invalid-plugin', 'At the edge, a trusted plugin cannot depend on a version. Name only the plugin.')
}

export { satisfies as default }

export function lendPatterns(engine: typeof RE2JS): void {
  RE2JS = engine
}

export function lendVersions(compare: typeof satisfies): void {
  satisfies = compare
}
