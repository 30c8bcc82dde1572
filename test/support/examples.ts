import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './host.ts'

/** The `js` blocks of a page as one program. A comment after a `console.log` is what that prints. */
export function exampleOf(page) {
  const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```js\n(.*?)^```/gms)
  const source = [...blocks].map(([, code]) => code).join('\n')
  return { source, printed: [...source.matchAll(/console\.log\(.*\) \/\/ (.*)$/gm)].map(([, line]) => line) }
}
