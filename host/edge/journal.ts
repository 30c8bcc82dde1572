import { JOURNAL, LEVELS, type Level, type Line } from '../journal/entries.ts'
import { LogWriter, type Sink } from '../journal/log-writer.ts'
import { Recorder } from '../journal/record/recorder.ts'
import { Fault } from '../wire/fault.ts'
import type { HostOptions } from './create-host.ts'

/**
 * Hands a host's journal to `write`, as whole lines of UTF-8. It is not called again until its promise has settled.
 * The journal holds no binary, so name each plugin to `mortise replay` with `--with`.
 *
 * @example
 * const lines = []
 * const host = await createHost({ record: recordTo((more) => lines.push(more)) })
 * await host.close()
 * await env.JOURNALS.put(id, new Blob(lines))
 */
export function recordTo(
  write: (lines: Uint8Array<ArrayBuffer>) => unknown,
  { level = 'everything' }: { level?: Level } = {},
): NonNullable<HostOptions['record']> {
  if (!LEVELS.includes(level)) {
    throw new Fault('invalid-input', `${level} is not a level of recording. Choose ${LEVELS.join(' or ')}.`)
  }
  return (kernel, sandbox) =>
    new Recorder(kernel, sandbox, {
      level,
      segment: Infinity,
      open: (header) => new LogWriter<Line>(sinkTo(write), JOURNAL, () => ({ part: 1, ...header() })),
    })
}

/** What may wait for a slow `write`. Past it the recording stops, before it takes the memory of the Worker. */
const MAX_BACKLOG_BYTES = 32 * 2 ** 20

function sinkTo(write: Parameters<typeof recordTo>[0]): Sink {
  let written: Promise<void> = Promise.resolve()
  let backlog = 0
  let failure: { error: unknown } | undefined
  return {
    write(lines): void {
      if (failure) throw failure.error
      if (backlog > MAX_BACKLOG_BYTES) throw new Error('over 32 MiB of it are waiting for the function that writes it.')
      const copy = lines.slice()
      backlog += lines.length
      written = written.then(async () => {
        await write(copy)
        backlog -= lines.length
      })
      written.catch((error) => {
        failure = { error }
      })
    },
    sync: () => written,
  }
}
