import type { ComponentChildren as Children, VNode } from 'preact'
import { formatCount, formatDuration, formatSize } from '../../../wire/units.ts'
import type { PluginView } from '../../admin.ts'
import { ask, useAction, usePolled } from './api.ts'
import { COUNTERS, State } from './counters.tsx'
import { Form } from './form.tsx'
import { Alert, Badge, Link, Loaded, oneLine, Table } from './parts.tsx'
import { Trial } from './trial.tsx'

const ACTIONS = { Start: 'start', Stop: 'stop', Reload: 'reload', 'Check health': 'health' }

export function Plugin({ id }: { id: string }): VNode {
  const path = `/plugins/${id}`
  const polled = usePolled<PluginView>(path)
  const { run, error, busy } = useAction()
  const change = (method: string, what: string, value?: unknown): Promise<unknown> =>
    ask(method, `${path}/${what}`, value).finally(polled.refresh)
  return (
    <Loaded from={polled}>
      {(plugin): Children => (
        <>
          <div class="heading">
            <h1>
              {plugin.name} <small>{plugin.version}</small>
            </h1>
            <State of={plugin} />
            <div class="tools" aria-busy={busy}>
              {Object.entries(ACTIONS).map(([label, what]) => (
                <button key={what} type="button" onClick={(): void => run(() => change('POST', what))}>
                  {label}
                </button>
              ))}
            </div>
          </div>
          <p class="faint">{oneLine(plugin.manifest.description)}</p>
          <Alert text={error ?? plugin.failure?.message} />
          <Facts of={plugin} />
          <h2>Capabilities</h2>
          <Table
            rows={Object.entries(plugin.capabilities).map(([id, stats]) => ({ id, ...stats }))}
            columns={[['Capability', ({ id }): Children => id, 'wide'], ...COUNTERS]}
            keyOf={({ id }): string => id}
            empty="It has none."
          />
          <Trial plugin={plugin} />
          {(plugin.manifest.config !== undefined || plugin.sandboxed) && (
            <section aria-label="Configuration">
              <h2>
                Configuration <small>version {plugin.configVersion}</small>
              </h2>
              <Form
                key={plugin.configVersion}
                schema={plugin.manifest.config}
                initial={plugin.config}
                verb="Save"
                submit={(config): Promise<unknown> => change('PUT', 'config', config ?? {})}
              />
            </section>
          )}
        </>
      )}
    </Loaded>
  )
}

function Facts({ of: plugin }: { of: PluginView }): VNode {
  const { limits, manifest, queue } = plugin
  const limit = (name: string): number => limits[name] ?? Infinity
  const badges = (words: readonly string[], tone: 'good' | 'warn'): Children =>
    words.map((one) => (
      <Badge key={one} tone={tone}>
        {one}
      </Badge>
    ))
  const links = (names: string[]): Children => names.map((name) => <Link key={name} to="plugins" id={name} />)
  const groups: Record<string, Children>[] = [
    {
      Granted: badges(plugin.granted, 'good'),
      'Not granted': badges(plugin.missing, 'warn'),
      'Depends on': links(manifest.depends.map(({ name }) => name)),
      'Needed by': links(plugin.dependents),
    },
    {
      Placement: plugin.placement ?? 'not loaded yet',
      Instances: `${plugin.instances}, in ${formatSize(plugin.memory)}`,
      Queue: `${queue.running} running, ${queue.depth} waiting`,
      Crashes: plugin.crashes,
    },
    {
      'Fuel limit': formatCount(limit('fuel')),
      'Memory limit': formatSize(limit('memory')),
      Timeout: formatDuration(limit('timeout')),
    },
  ]
  return (
    <div class="columns">
      {groups.map((facts, index) => (
        <dl key={index} class="card">
          {Object.entries(facts).flatMap(([name, fact]) => [
            <dt key={name}>{name}</dt>,
            <dd key={`${name}:`} class="badges">
              {fact}
            </dd>,
          ])}
        </dl>
      ))}
    </div>
  )
}
