import type { Capability } from '../../kernel/manifest.ts'
import type { Blueprint } from '../code.ts'
import { qualifiedName } from '../component/signature.ts'
import { extismSurface } from './pdk/surface.ts'
import { witSurface } from './wit/surface.ts'

/** What a binary offers and needs, as far as the binary itself tells. */
export interface Surface {
  /** Each `id` goes under the plugin's name. `names` are others by which its operator may call it. */
  offers: (Omit<Capability, 'effects'> & { names: string[] })[]
  withheld: { name: string; reason: string }[]
  imports: string[]
  /** The imports that the host does not provide, each with the capability that would, if one can. */
  needs: { name: string; id: string | undefined }[]
}

export function surfaceOf(blueprint: Blueprint): Surface {
  if (blueprint.kind === 'extism') return extismSurface(blueprint)
  if (blueprint.kind === 'component') return witSurface(blueprint.plan)
  return { offers: [], withheld: [], imports: blueprint.plan.imports.map(qualifiedName), needs: [] }
}
