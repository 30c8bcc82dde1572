/** What esbuild gives for a `.wasm` file is a module in a Worker, and elsewhere its path. */
export async function compile(source) {
  if (source instanceof WebAssembly.Module) return source
  const response = await fetch(new URL(source, import.meta.url))
  return response.url.startsWith('http')
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer())
}
