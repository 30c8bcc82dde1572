name: rules
version: 0.1.0
description: One customer's rules for its requests
entrypoint: plugin.wasm
capabilities:
  - id: rules.decide
    description: Gives a path to ask the origin for, or else an answer
    input:
      type: object
      required: [method, path]
      properties: { method: { type: string }, path: { type: string } }
    output:
      type: object
      properties: { path: { type: string }, status: { type: integer }, text: { type: string } }
    effects: none
