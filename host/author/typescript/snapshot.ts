import { authorFrames } from '../../../sdk-ts/runtime/origins.ts'
import { Fault } from '../../wire/fault.ts'
import { importPackage, shipped } from '../tools.ts'
import type { Bundle } from './bundle.ts'

/** Runs the bundle's top level in QuickJS, and makes a component that starts from the memory as it is then. */
export async function snapshot({ code, origins }: Bundle, dir: string): Promise<Uint8Array> {
  const { componentize } = await importPackage<typeof import('componentize-qjs')>('componentize-qjs', dir)
  try {
    const witPath = shipped('wit', 'plugin.wit')
    // The SDK reaches the clock, random numbers and the log through the registry, so nothing is left for WASI.
    return (await componentize({ witPath, jsSource: code, sync: true, stubWasi: true })).component
  } catch (cause) {
    const { message } = Fault.from(cause)
    const [frame] = authorFrames(message, origins)
    const reason = message.split(/\n\s*at /)[0].replace(/^.*Failed to [^:]*: /s, '')
    const place = frame ? `${frame.place}: ` : ''
    throw new Fault('invalid-plugin', `${place}The plugin's top level failed as it was built: ${reason}`, { cause })
  }
}
