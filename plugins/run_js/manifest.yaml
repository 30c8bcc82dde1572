name: run_js
version: 0.1.0
description: Runs JavaScript in a fresh guest that can reach nothing
license: MIT
entrypoint: plugin.wasm
instances: per-call
capabilities:
  - id: run_js
    description: >-
      Runs a JavaScript script, and gives what it logs and the value of its last expression. It may use await.
      Each run starts afresh, with no files, network or imports, and with limited computing time and memory.
    input:
      type: object
      required: [code]
      additionalProperties: false
      properties:
        code: { type: string }
    output: { type: string }
    effects: none
