name: words
version: 0.1.0
description: Counts words, or loops for ever
entrypoint: plugin.wasm
instances: pool
capabilities:
  - { id: words.count, input: { type: string }, output: { type: integer }, effects: none }
  - words.spin
