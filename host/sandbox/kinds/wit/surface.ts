import { MAX_MANIFEST_SIZE } from '../../../kernel/manifest.ts'
import { clip } from '../../../wire/problem.ts'
import type { Schema } from '../../../wire/schema.ts'
import type { Plan, WitFunc } from '../../component/plan.ts'
import { qualifiedName, signatureOf } from '../../component/signature.ts'
import type { Surface } from '../surface.ts'
import { functionsOf, isWasi, outcomeOf } from './functions.ts'
import { SchemaWriter } from './schemas.ts'

/** The schemas and signatures go into a manifest. The rest of it is kept for the ids. */
const ROOM = (MAX_MANIFEST_SIZE * 3) / 4

export function witSurface(plan: Plan): Surface {
  const { offered, idFor, hasResources } = functionsOf(plan)
  const offeredAt = new Set(offered.values())
  const called = new Set(plan.trampolines.flatMap((one) => (one.kind === 'import' ? plan.imports[one.index] : [])))
  const reasonFor = (func: WitFunc): string =>
    hasResources(func) ? 'it takes or returns a resource, which no value can hold' : 'it only passes an import on'
  return {
    get offers(): Surface['offers'] {
      return offersOf(plan, offered)
    },
    withheld: plan.exports
      .filter((_, index) => !offeredAt.has(index))
      .map((func) => ({ name: qualifiedName(func), reason: reasonFor(func) })),
    imports: plan.imports.map(qualifiedName),
    needs: [...called].filter((func) => !isWasi(func)).map((func) => ({ name: qualifiedName(func), id: idFor(func) })),
  }
}

/** A function whose schemas do not fit goes without them. Its values are still held to its type. */
function offersOf(plan: Plan, offered: Map<string, number>): Surface['offers'] {
  let room = ROOM
  function schema(side: 'input' | 'output', write: (writer: SchemaWriter) => Schema): Schema | undefined {
    const writer = new SchemaWriter(plan, side)
    const written = write(writer)
    return writer.overflowed ? undefined : written
  }
  return Array.from(offered, ([id, index]) => {
    const func = plan.exports[index]
    const offer = { id, names: [func.name, qualifiedName(func)] }
    if (room < 0) return offer
    const details = {
      description: clip(`${func.name}: ${signatureOf(plan, func)}`, 200),
      input: schema('input', (writer) => writer.fields(plan.funcTypes[func.type].params)) ?? { type: 'object' },
      output: schema('output', (writer) => writer.type(outcomeOf(plan, func).ok)),
    }
    room -= JSON.stringify(details).length
    return room < 0 ? offer : { ...offer, ...details }
  })
}
