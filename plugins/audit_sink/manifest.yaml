name: audit_sink
version: 0.1.0
description: Keeps a record of finished tasks and errors
license: MIT
entrypoint: plugin.wasm
capabilities:
  - id: audit_sink.record
    description: Adds one entry
    input:
      type: object
      required: [event]
      properties:
        event: { type: string, minLength: 1, maxLength: 200 }
        data: { description: Any value }
    output:
      type: object
      required: [id]
      properties:
        id: { type: integer }
  - id: audit_sink.query
    description: Lists the entries that match, newest first
    input:
      type: [object, "null"]
      additionalProperties: false
      properties:
        event: { type: string }
        source: { type: string }
        traceId: { type: string }
        since: { type: number, description: Milliseconds since 1970 }
        before: { type: integer, description: "The last id of the page before, to get the next" }
        limit: { type: integer, minimum: 1, maximum: 1000, description: 100 if left out }
    output:
      type: array
      items:
        type: object
        required: [id, at, event, source, traceId, data]
        properties:
          id: { type: integer }
          at: { type: number, description: Milliseconds since 1970 }
          event: { type: string }
          source: { type: string, description: Who emitted or recorded it }
          traceId: { type: string }
          data: {}
    effects: read
  - id: audit_sink.count
    description: Says how many entries are kept
    output: { type: integer }
    effects: read
listens: [task.completed, agent.error]
emits: [audit_sink.recorded]
permissions: [kv]
config:
  type: object
  properties:
    keep: { type: integer, minimum: 1, default: 1000, description: Older entries are dropped }
