import { CLI, STDIO } from './cli.ts'
import { CLOCKS } from './clocks.ts'
import type { Part } from './part.ts'
import { POLL } from './poll.ts'
import { RANDOM } from './random.ts'
import { STREAMS } from './streams.ts'

/** What nearly every guest with WASI imports. */
export const CORE: Part = { interfaces: { ...CLI, ...CLOCKS, ...POLL, ...RANDOM, ...STREAMS }, kinds: STDIO }
