import { definePlugin, Fault } from 'mortise/sdk'
import { runScript } from './script.ts'

/** A loop that logs should end with its first lines, and not with the guest's memory. */
const MAX_OUTPUT_LENGTH = 1_000_000

function show(value: unknown): string {
  if (typeof value !== 'object' || value instanceof Error || value instanceof RegExp) return String(value)
  try {
    return JSON.stringify(value, (_, inner) => {
      if (inner instanceof Map || inner instanceof Set) return [...inner]
      return typeof inner === 'bigint' ? String(inner) : inner
    })
  } catch {
    return String(value)
  }
}

export default definePlugin({
  capabilities: {
    async run_js({ code }) {
      let output = ''
      const log = (...values: unknown[]): void => {
        if (output.length < MAX_OUTPUT_LENGTH) output += `${values.map(show).join(' ')}\n`
      }
      Object.assign(console, { log, debug: log, info: log, warn: log, error: log })
      try {
        const value = await runScript(code)
        return (value === undefined ? output : output + show(value)) || 'undefined'
      } catch (error) {
        throw new Fault('threw', `${output}Uncaught ${show(error)}`)
      }
    },
  },
})
