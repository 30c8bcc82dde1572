// The whole package, loading from folders at run time. On Node, this is what the others are held to.
import { mkdtempSync } from 'node:fs'
import { createHost } from 'mortise'
import program from './program.js'

const platform = {
  createHost: (options) => createHost({ dataDir: mkdtempSync('data-'), ...options }),
  plugin: (name) => `plugins/${name}`,
}
console.log(JSON.stringify(await program(platform, JSON.parse(process.argv[2]))))
