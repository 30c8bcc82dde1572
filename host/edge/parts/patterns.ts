import { RE2JS } from 're2js'
import type { Service } from '../bundled.ts'
import { lendPatterns } from '../libraries.ts'

/** For a schema with a pattern on which the engine's own RegExp could backtrack. */
export const patterns: Service = () => lendPatterns(RE2JS)
