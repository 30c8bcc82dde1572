import * as v from 'valibot'
import type { NodeHost as Host } from '../create-host.ts'
import type { PluginHandle } from '../kernel/handle.ts'
import { Fault } from '../wire/fault.ts'
import { refusal } from '../wire/schema.ts'
import { shape } from '../wire/shape.ts'
import { viewOf } from './admin.ts'
import { Refusal } from './api/access.ts'
import { json } from './api/answers.ts'
import type { Route } from './api/router.ts'
import type { LoadSettings } from './types.ts'

const FROM_PATH = v.strictObject({
  path: v.string(),
  name: v.optional(v.string()),
  grant: v.optional(v.array(v.string())),
  config: v.optional(v.unknown()),
})

/** Loading plugins into a running server: from its disk, or from the body of the request. */
export function loadingRoutes(host: Host, settings?: LoadSettings): Route[] {
  const describe = async (loading: Promise<PluginHandle>): Promise<Response> => {
    try {
      return json(viewOf(host, (await loading).name))
    } catch (error) {
      const { code, message, details } = Fault.from(error)
      // Here the plugin is what was sent, so the mistake is the request's and not the server's.
      throw code === 'invalid-plugin' ? new Refusal(422, code, message, { details }) : error
    }
  }
  return [
    {
      method: 'POST',
      path: '/plugins',
      right: 'admin',
      summary: 'Load a plugin from a path: { path, name?, grant?, config? }',
      async handle(_, body): Promise<Response> {
        const given = await body.value()
        const problems = shape(FROM_PATH)(given)
        if (problems) throw refusal('POST /plugins', 'input', problems)
        const { path, name, grant, config } = given as v.InferOutput<typeof FROM_PATH>
        return describe(host.load(path, { ...settings, as: name, grant, config }))
      },
    },
    {
      method: 'PUT',
      path: '/plugins/:name',
      right: 'admin',
      summary: 'Load the packed plugin in the body, or swap to it, with each ?grant=GRANT',
      accepts: 'application/wasm',
      async handle({ req }, body): Promise<Response> {
        const name = req.param('name') as string
        const grant = req.queries('grant')
        const bytes = await body.bytes()
        if (!host.kernel.plugins.get(name)) return describe(host.load(bytes, { ...settings, as: name, grant }))
        const plugin = host.plugin(name)
        return describe(plugin.swap(bytes, grant && { grant }).then(() => plugin))
      },
    },
  ]
}
