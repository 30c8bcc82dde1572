import type { Kernel } from '../kernel/kernel.ts'
import type { Peers } from '../kernel/peers.ts'
import type { Plugin } from '../kernel/plugins/plugin.ts'
import { Scope } from '../kernel/scope.ts'
import { atMost } from '../kernel/time.ts'
import type { Store } from '../services/kv/store.ts'
import { Fault } from '../wire/fault.ts'
import { Blobs } from './blobs.ts'
import { Bucket } from './bucket.ts'
import { Catalog } from './catalog.ts'
import { DurableEvents } from './durable.ts'
import { Duties, isLocal, needsLease } from './duties.ts'
import { Events } from './events.ts'
import { Incoming, PULSES } from './incoming.ts'
import { Link, nodeName } from './link.ts'
import { Outgoing } from './outgoing.ts'
import { Presence } from './presence.ts'
import { Retirement } from './retirement.ts'
import { Rollout } from './rollout.ts'
import { Roster } from './roster.ts'
import { StandIns } from './stand-ins.ts'
import { JetStreamStore } from './store.ts'
import { Turns } from './turns.ts'
import type { Cluster, ClusterOptions, Listed } from './types.ts'

/** How often in one lease a node renews it, and looks for changes and for orphans. */
const ROUNDS = 10
/** A large value on its way between nodes is kept this long. */
const TRANSIT_MS = 10 * 60_000
/** A node that is leaving waits this long for the calls that it has taken, and this long to give back its leases. */
const DRAIN_MS = 30_000
const FAREWELL_MS = 2000

export interface Joined {
  cluster: Cluster
  store: Store
  /** Of the servers, which no plugin may reach. */
  ports: number[]
  /** This node's credentials, which no mount may expose. */
  files: string[]
}

/** Makes a kernel a node of a cluster, until it closes. */
export async function join(kernel: Kernel, options: ClusterOptions): Promise<Joined> {
  const link = await Link.open(kernel, options)
  kernel.onClose.push(() => link.close())
  const [nodes, plugins, kv, binaries, kept, transit] = await Promise.all([
    Bucket.open(link, 'nodes', Math.round(link.lease)),
    Bucket.open(link, 'plugins'),
    Bucket.open(link, 'kv'),
    Blobs.open(link, 'binaries'),
    Blobs.open(link, 'values'),
    Blobs.open(link, 'transit', TRANSIT_MS),
  ])
  link.lease = nodes.ttl
  const presence = new Presence(link, nodes)
  const catalog = new Catalog(link, plugins, kept)
  const outgoing = new Outgoing(link, transit)
  const incoming = new Incoming(link, transit)
  const durable = new DurableEvents(link, kept)
  const standIns = new StandIns(kernel, catalog, outgoing)
  const duties = new Duties({ link, catalog, presence, outgoing, incoming, durable })
  const rollout = new Rollout({ link, catalog, binaries, duties })
  const events = new Events({ link, blobs: transit, catalog, standIns, durable })
  const roster = new Roster(link, presence, nodeName(options), () => rollout.loaded())
  const retirement = new Retirement(catalog, roster)
  const { visitor = false } = options

  const catchUp = async (purged?: string): Promise<void> => {
    await catalog.refresh()
    await rollout.follow()
    if (purged && !kernel.plugins.get(purged)) for (const erase of kernel.onPurge) await erase(purged)
  }
  const retire = async (): Promise<void> => {
    for (const name of await retirement.proceed())
      kernel.warn(name, 'No project lists it now, so it has left the cluster.')
  }
  // A visitor's purge, or one that comes late, must not erase what a plugin of the cluster has under that name.
  const isInUse = (name: string): Promise<boolean> => catalog.refresh().then(() => catalog.plugins.has(name))
  kernel.onPurge.push(async (name) => ((await isInUse(name)) ? undefined : durable.clear(name)))

  await catalog.refresh()
  for (const [name] of catalog.inOrder()) standIns.review(name)
  catalog.onChange = (name): void => {
    standIns.review(name)
    if (!kernel.plugins.get(name)) kernel.bus.announce('plugin.changed', { plugin: name })
  }
  forgiveOutages(link)
  watchPlugins(kernel, (plugin) => {
    standIns.review(plugin.name)
    if (!visitor) duties.review(plugin)
  })
  const peers: Peers = {
    find: (id) => standIns.find(id),
    list: () => standIns.list(),
    emit: (envelope, to) => events.emit(envelope, to),
    registered(plugin): void {
      // A visitor holds no lease. What the cluster does not have is its own.
      if (needsLease(plugin) && (!visitor || catalog.plugins.has(plugin.name))) plugin.elsewhere = duties.wayTo(plugin)
    },
    async tell(change, plugin): Promise<void> {
      if (visitor || isLocal(plugin)) return
      const isNews = await rollout.tell(change, plugin)
      // Once the server has answered, it knows of this node's place in the plugin's queue group.
      await link.nats.flush().catch(() => {})
      if (!isNews) return
      await roster.roll(change === 'purged' ? plugin.name : undefined)
      link.publish(link.subject('changed'))
      await catchUp()
      const refusal = change === 'changed' && catalog.plugins.get(plugin.name)?.refusal
      if (refusal) throw new Fault('invalid-plugin', `The node that runs ${plugin.name} refused the change: ${refusal}`)
    },
    leave(): Promise<void> {
      duties.leave()
      return incoming.settled(DRAIN_MS)
    },
  }
  kernel.peers = peers
  kernel.registry.fallback = peers
  if (!visitor) kernel.path.intercept('provide', duties.fence)

  const timers = new Scope()
  const every = (ms: number, what: string, work: () => Promise<void>): (() => void) => {
    const turns = new Turns()
    const run = (): void => void turns.share(() => work().catch((error) => link.warn(what, error)))
    const timer = setInterval(run, ms)
    timers.defer(() => clearInterval(timer))
    return run
  }
  kernel.onClose.push(async () => {
    timers.dispose()
    outgoing.close()
    if (visitor) return
    await atMost(
      FAREWELL_MS,
      presence.end().catch(() => {}),
    )
    link.publish(link.subject('changed'))
  })

  if (!visitor) roster.answer(catchUp)
  await durable.prepare()
  if (!visitor) await presence.renew()
  // Each has its own timer, so that a slow swap holds up no lease.
  const round = link.lease / ROUNDS
  if (!visitor) every(round, 'This node cannot renew its lease', () => presence.renew())
  const chores = [
    every(round, "The cluster's plugins cannot be read", () => retire().then(() => catchUp())),
    every(round, "The cluster's leases cannot be read", () => duties.takeOrphans()),
  ]
  link.listen(link.subject('changed'), () => chores.map((run) => run()))
  every(link.silence / PULSES, 'A pulse failed', async () => {
    incoming.pulse()
    outgoing.pulse()
  })

  const adopt = async (project?: Listed): Promise<void> => {
    if (project && !visitor) await retirement.begin(project).then(retire)
    rollout.adopts = !visitor
    return catchUp()
  }
  return {
    cluster: {
      nodes: () => roster.nodes(),
      plugins: () => Array.from(catalog.plugins, ([name, { version }]) => ({ name, version })),
      adopt,
    },
    store: new JetStreamStore(kv, kept, (space) => isInUse(space.slice(space.indexOf('.') + 1))),
    ports: link.nats.getServers().map(({ port }) => port),
    files: [options.credentials ?? [], options.tls?.key ?? []].flat(),
  }
}

/** A plugin that ran out of time while it waited for JetStream is not broken, and need not cool down. */
function forgiveOutages(link: Link): void {
  const { bus, plugins } = link.kernel
  bus.tap(({ event: { topic, payload } }) => {
    if (topic !== 'plugin.crashed' || !(link.stalled || link.reconnected)) return
    const { plugin, code } = Object(payload)
    if (code === 'timeout') plugins.get(plugin)?.supervisor.recovered()
  })
}

/** Tells `see` of each step in the life of a plugin here, its unloading included. */
function watchPlugins(kernel: Kernel, see: (plugin: Plugin) => void): void {
  const steps = /^plugin\.(registered|started|stopped|failed|swapped|unloaded)$/
  const known = new Map<string, Plugin>()
  kernel.bus.tap(({ event: { topic, payload } }) => {
    if (!steps.test(topic)) return
    const name = Object(payload).plugin
    const plugin = kernel.plugins.get(name) ?? known.get(name)
    if (!plugin) return
    if (plugin.state === 'unloaded') known.delete(name)
    else known.set(name, plugin)
    see(plugin)
  })
}
