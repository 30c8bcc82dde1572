import type { Manifest } from '../kernel/manifest.ts'
import type { PluginTypes } from './plugin-types.ts'

/** A plugin's source, as its author keeps it. */
export interface Project {
  /** The absolute path of the folder that holds the manifest. */
  dir: string
  manifest: Manifest
}

/** The text of files, by their paths from the project's folder, written with forward slashes. */
export type Files = Record<string, string>

/**
 * A language's share of a new project. `mortise new` adds the manifest, package.json, .gitignore, the test and the
 * generated types. The source must provide `NAME.greet`, which answers `{ name: 'Ada' }` with
 * `{ greeting: 'Hello, Ada!' }`. Both fields are required strings.
 */
export interface Scaffold {
  files: Files
  /** The npm packages that the build needs. Each is listed at the version that Mortise itself is built with. */
  tools: string[]
  /** More lines for .gitignore. */
  ignore: string[]
}

/** What `mortise new`, `build`, `check` and `dev` need to know of a language: the default export of its index.ts. */
export interface Language {
  /** Whether the folder holds a project in this language. */
  detect(dir: string): boolean

  /** The source files that state the manifest's types. They are written before each build, if they have changed. */
  generate(types: PluginTypes, project: Project): Files

  /**
   * Compiles the project to a component, which the caller writes to the manifest's entrypoint.
   * A mistake in the source or a missing tool is an `invalid-plugin` fault.
   */
  build(project: Project): Promise<Uint8Array>

  scaffold(project: Project): Scaffold

  /**
   * Matches the paths, written as in `Files`, whose change calls for a new build. The manifest always does, and
   * generated files, hidden folders, node_modules and target never do.
   */
  sources: RegExp
}
