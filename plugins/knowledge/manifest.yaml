name: knowledge
version: 0.1.0
description: Searches the text files in a mounted folder
license: MIT
entrypoint: plugin.wasm
capabilities:
  - id: knowledge.search
    description: Finds the passages that best match some words, best first
    input:
      type: object
      required: [query]
      additionalProperties: false
      properties:
        query: { type: string, maxLength: 200 }
        limit: { type: integer, minimum: 1, maximum: 50, description: 5 if left out }
    output:
      type: object
      required: [passages, skipped]
      properties:
        passages:
          type: array
          items:
            type: object
            required: [path, line, text, score]
            properties:
              path: { type: string, description: From the top of the folder }
              line: { type: integer, description: "Where the passage starts, counted from 1" }
              text: { type: string }
              score: { type: number }
        skipped: { type: integer, description: Files that are past maxBytes or could not be read }
    effects: read
permissions: ["fs:read:knowledge"]
config:
  type: object
  properties:
    extensions: { type: array, items: { type: string }, default: [md, txt] }
    maxBytes:
      type: integer
      minimum: 0
      default: 2000000
      description: The most text to search. More needs higher limits on fuel and memory
