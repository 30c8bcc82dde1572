import { readFileSync } from 'node:fs'
import { createHost } from 'mortise'
import { timeCalls } from './calls.js'

const peer = new WebAssembly.Module(readFileSync('peer.wasm'))
console.log(JSON.stringify(await timeCalls(await createHost(), 'node_modules/mortise/test/plugins/echo', peer)))
