// Results go to stdout and all else to stderr. A command sets `process.exitCode` and returns, so no output is cut short.
import type { Fault } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'

export const EXIT = { fault: 1, usage: 2 } as const

// A reader that leaves early, as `head` does, has all that it wanted.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
  })
}

const asLines = (text: string): string => (text.endsWith('\n') ? text : `${text}\n`)

/** Prints a result. A pipe or a file gets it unchanged, and a terminal gets nothing that it would obey. */
export function print(text: string): void {
  process.stdout.write(asLines(process.stdout.isTTY ? printable(text, { multiline: true }) : text))
}

/** Prints what is not a result. It is meant for people even when it goes to a file, so it is always made printable. */
export function note(text: string): void {
  process.stderr.write(asLines(printable(text, { multiline: true })))
}

/** Prints a fault, and makes the command fail. A fault that a command throws ends up here. */
export function reportFault(fault: Fault): void {
  note(`${fault.code}: ${fault.message}`)
  process.exitCode = EXIT.fault
}

/** A mistake in how a command was called, which only shows once it runs. */
export class UsageError extends Error {}
