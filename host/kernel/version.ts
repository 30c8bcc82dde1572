import project from '../../package.json' with { type: 'json' }

/** The version of Mortise itself, which a manifest's `mortise` range is held against. */
export const VERSION: string = project.version
