import type { Project, Scaffold } from '../language.ts'
import { ENTRY } from './bundle.ts'

const TSCONFIG = {
  compilerOptions: {
    target: 'es2023',
    // The SDK has the commonest parts of a web worker's globals.
    lib: ['es2024', 'webworker'],
    types: [],
    module: 'preserve',
    strict: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
  include: ['src'],
}

export function scaffold({ manifest }: Project): Scaffold {
  const source = `import { definePlugin } from 'mortise/sdk'

export default definePlugin({
  capabilities: {
    '${manifest.name}.greet': ({ name }) => ({ greeting: \`Hello, \${name}!\` }),
  },
})
`
  return {
    files: { [ENTRY]: source, 'tsconfig.json': `${JSON.stringify(TSCONFIG, null, 2)}\n` },
    tools: ['componentize-qjs', 'esbuild', 'typescript'],
    ignore: [],
  }
}
