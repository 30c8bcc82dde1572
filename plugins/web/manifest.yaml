name: web
version: 0.1.0
description: Fetches pages as text. It declares no host, and the agent declares for it those that the operator grants
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: web.fetch
    description: Fetches a URL with GET, and gives its text. HTML is reduced to its words and links
    input:
      type: object
      required: [url]
      additionalProperties: false
      properties:
        url: { type: string, maxLength: 4000 }
    output: { type: string }
    effects: read
