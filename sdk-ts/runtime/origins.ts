/**
 * Where the bundle's code came from. The build makes this from the source map, and keeps of it only what an error needs.
 * Each span is a line of the bundle (from 1) and a column (from 0), then where the code from there on was written:
 * an index into `files` and a line, or nothing for code that is not the author's.
 */
export interface Origins {
  files: string[]
  spans: [line: number, column: number, file?: number, sourceLine?: number][]
}

/** The author's frames in a QuickJS stack, innermost first, each with a place such as `src/index.ts:12`. */
export function authorFrames(stack: string, { files, spans }: Origins): { name: string; place: string }[] {
  return [...stack.matchAll(/^\s*at (?:(.*) \()?\S*user\.js:(\d+):(\d+)\)?$/gm)].flatMap(([, name, line, column]) => {
    const span = spans.findLast((span) => span[0] < +line || (span[0] === +line && span[1] <= +column))
    return span?.[2] === undefined ? [] : [{ name: name ?? '<anonymous>', place: `${files[span[2]]}:${span[3]}` }]
  })
}
