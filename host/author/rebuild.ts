import { Fault } from '../wire/fault.ts'
import { buildProject } from './build.ts'
import { detectLanguage } from './languages.ts'
import { openProject } from './project.ts'
import { watchFolder } from './watch.ts'

export interface BuildListener {
  /** The entrypoint is new. `since` is when the build began, by `performance.now`. The next build waits for this. */
  built(since: number): Promise<void>
  /** The build failed, or `built` did. */
  failed(fault: Fault): void
}

export interface Rebuilding {
  /** Resolves when the builds that have been asked for so far are over. */
  settled(): Promise<void>
  stop(): void
}

/** Builds a project now and at each change to its source. Changes during a build lead to one more. */
export async function keepBuilt(dir: string, { built, failed }: BuildListener): Promise<Rebuilding> {
  const { sources } = await detectLanguage(dir)
  let generated: string[] = []
  let builds = Promise.resolve()
  let queued = false

  async function build(): Promise<void> {
    queued = false
    const since = performance.now()
    try {
      generated = (await buildProject(await openProject(dir))).generated
      await built(since)
    } catch (error) {
      failed(Fault.from(error, 'invalid-plugin'))
    }
  }

  function request(): void {
    if (!queued) builds = builds.then(build)
    queued = true
  }

  const isSource = (path: string): boolean =>
    /^manifest\.(yaml|json)$/.test(path) || (sources.test(path) && !generated.includes(path))
  const stop = watchFolder(dir, (paths) => paths.some(isSource) && request())
  request()
  return { settled: () => builds, stop }
}
