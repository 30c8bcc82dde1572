// Makes a component: node componentize.js INPUT OUTPUT, from a core module of wit-bindgen's or from JavaScript.
import { readFileSync, writeFileSync } from 'node:fs'

const [input, output] = process.argv.slice(2)
if (input.endsWith('.js')) {
  const { componentize } = await import('@bytecodealliance/componentize-js')
  const witWorld = readFileSync(new URL('types.wit', import.meta.url), 'utf8')
  const { component } = await componentize({ sourcePath: input, witWorld, disableFeatures: ['http', 'fetch-event'] })
  writeFileSync(output, component)
} else {
  const { componentNew } = await import('@bytecodealliance/jco-transpile/wasm-tools')
  writeFileSync(output, await componentNew(readFileSync(input)))
}
