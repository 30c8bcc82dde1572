import satisfies from 'semver/functions/satisfies.js'
import type { Service } from '../bundled.ts'
import { lendVersions } from '../libraries.ts'

/** For a plugin that depends on a range of another's versions. */
export const versions: Service = () => lendVersions(satisfies)
