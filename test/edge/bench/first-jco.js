import { compile } from './compile.js'
import cores from './jco/cores.js'
import { instantiate } from './jco/peer.js'

export default async () => {
  const modules = new Map(await Promise.all(cores.map(async ([name, core]) => [name, await compile(core)])))
  const unused = new Proxy({}, { get: () => () => {} })
  const imports = { 'mortise:plugin/registry': unused, 'mortise:plugin/bus': unused }
  const { guest } = instantiate((name) => modules.get(name), imports)
  const { val } = guest.invoke('markdown.render', { tag: 'json', val: JSON.stringify({ text: '# Hi' }) })
  // It is MessagePack: one byte, and then the text.
  return new TextDecoder().decode(val.subarray(1))
}
