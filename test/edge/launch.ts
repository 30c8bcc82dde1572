// For the benchmark: starts a runtime afresh for one program, which esbuild has made into one file.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { launchBrowser } from '../support/browser.ts'
import { BUN, buildWithEsbuild, DENO, PAGE_HEADERS, run, serveFolder, startWorkerd } from './runtimes.ts'

export interface Launch {
  /** What the default export of the program gave. */
  // biome-ignore lint/suspicious/noExplicitAny: each program has a result of its own
  value: any
  /** Milliseconds from the start of the process, or of the page's navigation. */
  whole: number
  /** Milliseconds from the import of the program. */
  inside: number
}

const TIMED = `async function timed() {
  const start = performance.now()
  const value = await (await import('./program.js')).default()
  return JSON.stringify({ value, inside: performance.now() - start })
}`

/** `main.js` of each kind of runtime. */
const MAINS = {
  script: `${TIMED}\nconsole.log(await timed())\n;(globalThis.Deno ?? process).exit()`,
  worker: `${TIMED}\nexport default { fetch: async () => new Response(await timed()) }`,
  page: `${TIMED}\nconst result = JSON.parse(await timed())\nconsole.info(JSON.stringify({ ...result, whole: performance.now() }))`,
}

export async function launcher(folder: string, programs: string[]) {
  for (const program of programs) {
    for (const [kind, main] of Object.entries(MAINS)) {
      const out = join(folder, kind, program)
      await buildWithEsbuild(join(folder, `${program}.js`), join(out, 'program.js'), kind === 'worker')
      writeFileSync(join(out, 'main.js'), main)
      writeFileSync(join(out, 'index.html'), '<script type="module" src="main.js"></script>')
    }
  }
  const [server, browser] = [await serveFolder(join(folder, 'page'), PAGE_HEADERS), await launchBrowser()]

  const script = (command: string[]) => async (program: string) => {
    const start = performance.now()
    const { stdout } = await run([...command, `script/${program}/main.js`], folder)
    return { whole: performance.now() - start, ...JSON.parse(stdout) }
  }
  const runtimes: Record<string, (program: string) => Promise<Launch>> = {
    async workerd(program) {
      const start = performance.now()
      const { origin, close } = await startWorkerd(folder, `worker/${program}`)
      const result = await fetch(origin)
        .then((response) => response.json())
        .finally(close)
      return { whole: performance.now() - start, ...result }
    },
    // Extism reads that variable as it loads.
    Deno: script([...DENO, '--allow-read', '--allow-env=__MINIMATCH_TESTING_PLATFORM__', '--no-code-cache']),
    Bun: script(BUN),
    async Chromium(program) {
      // Each page has a context of its own, with nothing in its caches.
      const page = await browser.newPage()
      const said = page.waitForEvent('console', { predicate: (message) => message.type() === 'info', timeout: 60_000 })
      await page.goto(`${server.origin}/${program}/`)
      const result = JSON.parse((await said).text())
      await page.close()
      return result
    },
  }
  return { runtimes, close: () => Promise.all([browser.close(), server.close()]) }
}
