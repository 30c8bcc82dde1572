import { createHost } from 'mortise/edge'
import { recordTo } from 'mortise/edge/journal'
import * as bundle from './bundle/index.js'
import program from './program.js'

const plugins = new Map(Object.entries(bundle))

export function runWith(store, args) {
  const platform = {
    createHost: (options) => createHost({ store, ...options }),
    plugin: (name) => plugins.get(name),
    entries: bundle.default,
    recordTo,
  }
  return program(platform, args)
}
