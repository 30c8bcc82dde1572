import type { Linker } from '../../sandbox/code.ts'
import { extismLinkerOn } from '../../sandbox/kinds/pdk/link.ts'

export const link: Linker = extismLinkerOn()
