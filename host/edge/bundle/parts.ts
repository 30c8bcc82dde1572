import type { Gathered } from './gather.ts'

/** An export of a file in `parts/`. */
export type Import = [part: string, name: string]

/** What one plugin has to import, and no more. */
export interface Needs {
  linker: Import
  /** Undefined unless it is a component that imports WASI. */
  wasi: Import[] | undefined
  services: Import[]
}

const WASI_PARTS: [prefix: string, Import][] = [
  ['wasi:filesystem/', ['wasi-files', 'wasiFiles']],
  ['wasi:http/', ['wasi-http', 'wasiHttp']],
]

/** `hasHardPatterns` is whether its checks need the engine for patterns. */
export function needsOf({ manifest, blueprint }: Gathered, hasHardPatterns: boolean): Needs {
  const imports = (prefix: string): boolean =>
    !!blueprint.plan?.imports.some((func) => func.interface.startsWith(prefix))
  const wanted = {
    kv: manifest.permissions.includes('kv'),
    http: manifest.permissions.some((words) => words.startsWith('net:')),
    patterns: hasHardPatterns,
    versions: manifest.depends.some(({ version }) => version !== '*'),
  }
  return {
    linker: [blueprint.kind === 'extism' && blueprint.usesWasi ? 'extism-wasi' : blueprint.kind, 'link'],
    wasi: imports('wasi:') ? WASI_PARTS.flatMap(([prefix, part]) => (imports(prefix) ? [part] : [])) : undefined,
    services: Object.entries(wanted).flatMap(([part, isWanted]): Import[] => (isWanted ? [[part, part]] : [])),
  }
}

/** What the plugin or its entry asks for and the edge does not have. */
export function warningsAbout({ name, manifest, entry }: Gathered): string[] {
  const files = manifest.permissions.filter((words) => /^(data$|tmp$|fs:)/.test(words))
  return [
    files.length > 0 && `${name} declares ${files.join(', ')}, and there are no files at the edge.`,
    entry.placement === 'worker' && `${name} will not be in the worker placement, which the edge does not have.`,
    entry.env && `The env of ${name} is left out, since a bundle may be public. Give it to host.load.`,
  ].flatMap((warning) => warning || [])
}
