name: health
version: 0.1.0
description: Watches the plugins' counters, and restarts those that keep failing
license: MIT
entrypoint: plugin.wasm
capabilities:
  - id: health.check
    description: Checks every plugin now, as the timer does
    output:
      type: object
      required: [failing, restarted]
      properties:
        failing: { type: array, items: { type: string } }
        restarted: { type: array, items: { type: string } }
listens: [timer.check]
emits: [health.restarted]
permissions: ["admin:read", "admin:restart"]
config:
  type: object
  properties:
    everyMs: { type: integer, minimum: 100, default: 30000 }
    strikes: { type: integer, minimum: 1, default: 2, description: Failing checks in a row that lead to a restart }
    minCalls: { type: integer, minimum: 1, default: 5, description: Fewer calls between two checks prove nothing }
    faultRate:
      type: number
      exclusiveMinimum: 0
      default: 0.9
      description: The share of calls that must end in faults. Above 1, only a failed health check counts
