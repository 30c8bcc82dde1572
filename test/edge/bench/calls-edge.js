import { createHost } from 'mortise/edge'
import { echo } from './bundle/index.js'
import { timeCalls } from './calls.js'
import { compile } from './compile.js'
import peer from './peer.wasm'

export default async () => timeCalls(await createHost(), echo, await compile(peer))
