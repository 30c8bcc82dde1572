import envPaths from 'env-paths'

const ofUser = (): ReturnType<typeof envPaths> => envPaths('mortise', { suffix: '' })

/** The entries are code that the host runs, so they are never in a project, where a plugin's author could put them. */
export const cacheDir = (): string => process.env.MORTISE_CACHE_DIR || ofUser().cache

/** Where a command keeps data when there is no project. */
export const userDataDir = (): string => ofUser().data
