import { readFileSync } from 'node:fs'

/** The first YAML block on a page of the manual. */
export function yamlExample(page) {
  return readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8').match(/```yaml\n([^`]*)```/)[1]
}
