name: grep
version: 0.1.0
description: Finds the lines of a text that match a regular expression
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: grep.search
    description: Lists the lines that match, in time linear in the text whatever the pattern
    input:
      type: object
      required: [pattern, text]
      additionalProperties: false
      properties:
        pattern: { type: string, description: "A regular expression, with no look-around or backreferences" }
        text: { type: string }
        ignoreCase: { type: boolean }
        literal: { type: boolean, description: Take the pattern as plain text }
        invert: { type: boolean, description: List the lines that do not match }
        limit: { type: integer, minimum: 0, description: "The most lines to list; 1,000 if left out" }
    output:
      type: object
      required: [matches, truncated]
      properties:
        matches:
          type: array
          items:
            type: object
            required: [line, text]
            properties:
              line: { type: integer, description: Counted from 1 }
              text: { type: string }
        truncated: { type: boolean, description: More lines match than the limit allows }
    effects: none
