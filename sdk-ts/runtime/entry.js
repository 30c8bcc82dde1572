// Where the bundle starts. The globals come first, since the top level of a plugin or of its packages may use them.
import '../globals/index.ts'
import plugin from 'mortise-plugin-source'
import { serve } from './guest.ts'

export const guest = serve(plugin)
