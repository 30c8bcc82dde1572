import { definePlugin, Fault } from 'mortise/sdk'
import { evaluate } from './expression.ts'

export default definePlugin({
  capabilities: {
    'calculator.evaluate'({ expression }) {
      const result = evaluate(expression)
      if (Number.isFinite(result)) return { result }
      throw new Fault('not-finite', `The result is ${result}. Look for a division by zero or a value out of range.`)
    },
  },
})
