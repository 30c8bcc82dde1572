import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Outcome } from '../../../kernel/calls/outcome.ts'
import type { Listing } from '../../../kernel/calls/registry.ts'
import { newId } from '../../../kernel/ids.ts'
import { formatCount, formatSize } from '../../../wire/units.ts'
import type { PluginView } from '../../admin.ts'
import { send } from './api.ts'
import { Form } from './form.tsx'
import { Badge, durationOf, Link, oneLine, Value } from './parts.tsx'

type Result = Outcome & { trace: string }

/** A form for any of a plugin's capabilities, and what the call gave. */
export function Trial({ plugin: { name, offers } }: { plugin: PluginView }): VNode | null {
  const [chosen, choose] = useState<string>()
  const offer = offers.find(({ id }) => id === chosen) ?? offers[0]
  if (!offer) return null
  return (
    <section aria-label="Try a capability">
      <div class="heading">
        <h2>Try</h2>
        <select aria-label="Capability" value={offer.id} onChange={(event): void => choose(event.currentTarget.value)}>
          {offers.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </select>
        <span class="faint">{oneLine(offer.description)}</span>
      </div>
      <Caller key={offer.id} id={`${name}/${offer.id}`} input={offer.input} />
    </section>
  )
}

function Caller({ id, input }: Pick<Listing, 'id' | 'input'>): VNode {
  const [result, setResult] = useState<Result>()
  const call = async (value: unknown): Promise<void> => {
    const trace = newId()
    const response = await send('POST', `/call/${id}`, value, { traceparent: `00-${trace}-${trace.slice(0, 16)}-01` })
    setResult({ ...(await response.json()), trace })
  }
  return (
    <div class="columns">
      <Form schema={input} verb="Call" submit={call} />
      <output class="card">
        {result ? <Answer of={result} /> : <span class="faint">The result appears here.</span>}
      </output>
    </div>
  )
}

function Answer({ of: result }: { of: Result }): VNode {
  const { ms, fuel, memory } = result.usage
  return (
    <>
      <div class="badges">
        <Badge tone={result.ok ? 'good' : 'bad'}>{result.ok ? 'ok' : result.fault.code}</Badge>
        <span class="faint">
          {durationOf(ms)} · {formatCount(fuel)} fuel · {formatSize(memory)}
        </span>
        <Link to="traces" id={result.trace}>
          Trace
        </Link>
      </div>
      <Value of={result.ok ? result.value : result.fault.message} />
      {!result.ok && result.fault.details !== undefined && <Value of={result.fault.details} />}
    </>
  )
}
