name: memory
version: 0.1.0
description: The agent's memory from one session to the next, kept as notes
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: memory.save
    description: Remembers something for later sessions, in place of any memory with the same title
    input:
      type: object
      required: [title, text]
      additionalProperties: false
      properties:
        title: &title { type: string, minLength: 1, maxLength: 100 }
        text: { type: string, maxLength: 100000 }
  - id: memory.search
    description: Recalls what earlier sessions saved that has every one of some words. An empty query matches all
    input:
      type: object
      required: [query]
      additionalProperties: false
      properties:
        query: { type: string }
        limit: { type: integer, minimum: 1, maximum: 100 }
    effects: read
  - id: memory.forget
    description: Deletes one memory
    input:
      type: object
      required: [title]
      additionalProperties: false
      properties:
        title: *title
depends: [notes]
uses: [notes.save, notes.search, notes.delete]
