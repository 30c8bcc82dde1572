import type { Linker } from '../../sandbox/code.ts'
import { extismLinkerOn } from '../../sandbox/kinds/pdk/link.ts'
import { preview1 } from '../../sandbox/wasi/preview1/index.ts'

export const link: Linker = extismLinkerOn(preview1)
