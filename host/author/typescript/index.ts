import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Language } from '../language.ts'
import { bundle, ENTRY } from './bundle.ts'
import { printDeclarations } from './declarations.ts'
import { scaffold } from './scaffold.ts'
import { snapshot } from './snapshot.ts'
import { typeCheck } from './type-check.ts'

const typescript: Language = {
  detect: (dir) => existsSync(join(dir, ENTRY)),

  generate: (types, { manifest }) => ({ 'src/manifest.d.ts': printDeclarations(types, manifest.name) }),

  async build({ dir }): Promise<Uint8Array> {
    const bundled = await bundle(dir)
    const [component] = await Promise.all([snapshot(bundled, dir), typeCheck(dir)])
    return component
  },

  scaffold,

  sources: /^(?!test\/)(?!.*\.test\.).*\.([cm]?[jt]sx?|json|txt)$/,
}

export default typescript
