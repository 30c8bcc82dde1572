export type { Fake, Fakes } from './fakes.ts'
export { type ReplayTestOptions, replayTest } from './replay-test.ts'
export { type TestOptions, testPlugin } from './setup.ts'
export type { MadeCall, TestPlugin } from './test-plugin.ts'
