// A count of the instructions that a module runs, made on its text and sharing nothing with the meter.
import { assemble, wasmTools } from '../tools.ts'

const BOUNDARY = /^(block|loop|if|else|end|br|return|call|try|catch|delegate|throw|rethrow|unreachable)/

/** The same module, with a global `executed` that counts every instruction but `else` and `end`, and a run of `block`s as one. */
export async function withExactCount(bytes: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
  const { print } = await wasmTools()
  const lines: string[] = []
  let uncounted = 0
  let previous: string | undefined
  const count = (): void => {
    if (uncounted > 0) lines.push(`global.get $executed i64.const ${uncounted} i64.add global.set $executed`)
    uncounted = 0
  }
  for (const line of (await print(bytes)).trimEnd().slice(0, -1).split('\n')) {
    // Instructions are printed one to a line, and nothing else in a function begins with a letter.
    const instruction = /^ {4,}([a-z].*)/.exec(line)?.[1]
    const continuesRun = instruction?.startsWith('block') && previous?.startsWith('block')
    previous = instruction
    if (instruction && !continuesRun && !/^(else|end|loop|catch|delegate)/.test(instruction)) uncounted++
    if (!instruction || BOUNDARY.test(instruction)) count()
    lines.push(line)
    // A branch to a loop runs the `loop` instruction again.
    if (instruction?.startsWith('loop')) uncounted++
  }
  return assemble(`${lines.join('\n')} (global $executed (export "executed") (mut i64) (i64.const 0)))`)
}
