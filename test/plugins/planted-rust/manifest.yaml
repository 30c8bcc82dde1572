name: planted
version: 0.1.0
description: Has a bug of each kind that mortise fuzz looks for, and one capability without
entrypoint: plugin.wasm
capabilities:
  - id: planted.preview
    input: { type: string }
  - id: planted.percent
    input:
      type: object
      required: [done, total]
      properties:
        done: { type: integer, minimum: 0, maximum: 1000 }
        total: { type: integer, minimum: 1, maximum: 1000 }
    output: { type: integer, minimum: 0, maximum: 100 }
  - id: planted.greet
    input: { type: string, minLength: 1 }
  - id: planted.ways
    input: { type: integer, minimum: 0, maximum: 38 }
  - id: planted.rate
    input: { type: "null" }
  - id: planted.open
    input: { type: string, pattern: "^[A-Z]{3}-[0-9]{4}$" }
  - id: planted.close
    input: { type: string }
  - id: planted.length
    input: { type: string }
    output: { type: integer, minimum: 0 }
listens: [order.placed]
permissions: ["net:rates.invalid"]
