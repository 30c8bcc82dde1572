import { denoKvStore, memoryStore } from 'mortise/edge/stores'
import { runWith } from './edge.js'

const { Deno, Bun } = globalThis
const store = Deno ? denoKvStore(await Deno.openKv(`kv-${crypto.randomUUID()}`)) : memoryStore()
console.log(JSON.stringify(await runWith(store, JSON.parse((Deno?.args ?? Bun.argv).at(-1)))))
