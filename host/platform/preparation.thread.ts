// Does the work on hostile files that cannot be interrupted: parsing, compiling schemas, validating and metering.
import { parentPort } from 'node:worker_threads'
import type { Manifest } from '../kernel/manifest.ts'
import type { Prepared } from '../sandbox/code.ts'
import { Fault } from '../wire/fault.ts'
import type { Schema } from '../wire/schema.ts'

/** A manifest, with the source of a check for each of its schemas. */
export interface Described {
  manifest: Manifest
  checks: { input?: string; output?: string }[]
  config?: string
}

const tasks = {
  async describe(text: string, file: string): Promise<Described> {
    const { readManifest } = await import('../kernel/manifest-reader.ts')
    const { manifest, locate } = readManifest(text, file)
    async function compile(schema: Schema | undefined, ...path: (string | number)[]): Promise<string | undefined> {
      if (schema === undefined) return undefined
      const { generateCheck } = await import('../wire/schema-compiler.ts')
      try {
        return generateCheck(schema, { defaults: path[0] === 'config' })
      } catch (error) {
        const { message, details } = Fault.from(error)
        throw new Fault('invalid-plugin', `${locate(path)}: ${message}`, { details })
      }
    }
    const checks: Described['checks'] = []
    for (const [index, { input, output }] of manifest.capabilities.entries()) {
      const at = ['capabilities', index]
      checks.push({ input: await compile(input, ...at, 'input'), output: await compile(output, ...at, 'output') })
    }
    return { manifest, checks, config: await compile(manifest.config, 'config') }
  },

  async prepare(bytes: Uint8Array): Promise<Prepared> {
    const { prepare } = await import('../sandbox/prepare.ts')
    return prepare(bytes)
  },
}

export type Tasks = typeof tasks

parentPort?.on('message', async ({ task, args }: { task: keyof Tasks; args: [never, never] }) => {
  try {
    parentPort?.postMessage({ value: await tasks[task](...args) })
  } catch (error) {
    parentPort?.postMessage({ fault: Fault.from(error, 'invalid-plugin').toJSON() })
  }
})
