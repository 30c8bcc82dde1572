import { createHost } from 'mortise/edge'
import { recordTo } from 'mortise/edge/journal'
import { handlerFor } from 'mortise/edge/server'
import * as bundle from './bundle/index.js'
import { lend } from './lent-store.js'
import program from './program.js'

const plugins = new Map(Object.entries(bundle))

export function runWith(store, args) {
  if (args.lendTo) return lend(store, args.lendTo)
  const platform = {
    createHost: (options) => createHost({ store, ...options }),
    plugin: (name) => plugins.get(name),
    entries: bundle.default,
    recordTo,
    handlerFor,
  }
  return program(platform, args)
}
