import { DurableObject } from 'cloudflare:workers'
import { durableObjectStore, memoryStore } from 'mortise/edge/stores'
import { runWith } from './edge.js'

export class Room extends DurableObject {
  run(args) {
    return runWith(durableObjectStore(this.ctx.storage), args)
  }
}

export default {
  async fetch(request, env) {
    const args = await request.json()
    return Response.json(await (args.plain ? runWith(memoryStore(), args) : env.ROOM.getByName('one').run(args)))
  },
}
