/**
 * The interface and the function as WASI's parts name them, for an import of any version 0.2.
 *
 * @example
 * wasiName('wasi:io/poll@0.2.3', '[method]pollable.block') // ['io/poll', 'pollable.block']
 */
export function wasiName(interfaceName: string, functionName: string): [from: string, name: string] | undefined {
  const [, from] = /^wasi:([a-z]+\/[a-z-]+)@0\.2\.\d+$/.exec(interfaceName) ?? []
  return from ? [from, functionName.replace(/^\[(method|static)]/, '')] : undefined
}
