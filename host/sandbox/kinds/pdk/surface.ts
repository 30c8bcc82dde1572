import { byId, idOf, importId } from '../ids.ts'
import type { Surface } from '../surface.ts'
import { ENV, type ExtismBlueprint, type Import, isHostFunction, WASI } from './abi.ts'

/** It takes any value. Saying so gives a model or a form a field for text, where they would otherwise send an object. */
const INPUT = { description: 'Text, bytes, or any other value, which it gets as JSON' }

export function extismSurface({ imports, exports, others }: ExtismBlueprint): Surface {
  const nameOf = ({ module, name }: Import): string => `${module}#${name}`
  return {
    offers: Array.from(byId(exports, idOf), ([id, name]) => ({ id, names: [name], input: INPUT })),
    withheld: others.map((name) => ({ name, reason: 'it has parameters or results, and Extism passes none' })),
    imports: imports.map(nameOf),
    needs: imports
      .filter(({ module }) => module !== ENV && module !== WASI)
      .map((one) => ({ name: nameOf(one), id: isHostFunction(one) ? importId(one.module, one.name) : undefined })),
  }
}
