import { decode } from '@jridgewell/sourcemap-codec'
import type { Origins } from '../../../sdk-ts/runtime/origins.ts'

export interface SourceMap {
  sources: string[]
  mappings: string
}

/** A source map cut down to the lines of the author's own files, since it lives in every instance's memory. */
export function originsOf({ sources, mappings }: SourceMap, isAuthors: (source: string) => boolean): Origins {
  const files = sources.filter(isAuthors)
  const fileOf = sources.map((source) => files.indexOf(source))
  const spans: Origins['spans'] = []
  for (const [line, segments] of decode(mappings).entries()) {
    for (const [column, source, sourceLine = 0] of segments) {
      const file = source === undefined ? -1 : fileOf[source]
      const place: [number?, number?] = file < 0 ? [] : [file, sourceLine + 1]
      const last = spans.at(-1)
      if (last?.[2] !== place[0] || last?.[3] !== place[1]) spans.push([line + 1, column, ...place])
    }
  }
  return { files, spans }
}
