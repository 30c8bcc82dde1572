export { type DenoKv, denoKvStore } from './deno-kv.ts'
export { type DurableStorage, durableObjectStore } from './durable-object.ts'
export { indexedDbStore } from './indexed-db.ts'
export { memoryStore } from './memory.ts'
