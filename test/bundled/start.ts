import { type TestOptions, type TestPlugin, testPlugin } from 'mortise/testing'
import { onTestFinished } from 'vitest'

/** A bundled plugin, for the length of one test. */
export async function start(name: string, options?: TestOptions): Promise<TestPlugin> {
  const plugin = await testPlugin(`plugins/${name}`, options)
  onTestFinished(() => plugin.close())
  return plugin
}
