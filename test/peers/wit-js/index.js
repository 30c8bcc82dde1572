// A component that knows nothing of Mortise, made with componentize-js.
import { lookup, reflect } from 'example:types/mirror@1.0.0'

let calls = 0

export const count = () => ++calls
export const greet = (name, greeting = 'Hello') => `${greeting}, ${name}!`

export const api = {
  Counter: class {
    #value = 0
    next() {
      return this.#value++
    }
  },
  relay: (value) => reflect(value),
  look(key) {
    try {
      return `found ${lookup(key)}`
    } catch (error) {
      return `failed: ${error.payload}`
    }
  },
  divide(dividend, divisor) {
    if (divisor === 0n) throw 'red'
    return dividend / divisor
  },
}
