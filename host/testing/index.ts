export type { Fake, Fakes } from './fakes.ts'
export { type TestOptions, testPlugin } from './setup.ts'
export type { MadeCall, TestPlugin } from './test-plugin.ts'
