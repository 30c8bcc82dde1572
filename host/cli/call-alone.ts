// `mortise call` runs in loops and pipes, so the build makes one CommonJS file of it, which loads sooner than chunks.
import call from './commands/call.ts'
import { run } from './program.ts'

void run({ call })
