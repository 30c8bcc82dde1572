name: jq
version: 0.1.0
description: Filters and reshapes values with the jq language
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: jq.run
    description: Runs a jq program on a value, and lists what it outputs
    input:
      type: object
      required: [query]
      additionalProperties: false
      properties:
        query: { type: string, description: "The program, such as .items[] | select(.price < 10) | .name" }
        input: { description: "The value that the program reads as its dot, where bytes are base64 and dates ISO 8601" }
        variables: { type: object, description: Values for the program to read as $name }
        limit: { type: integer, minimum: 0, description: "The most results to list; 10,000 if left out" }
    output:
      type: object
      required: [results, truncated]
      properties:
        results: { type: array }
        truncated: { type: boolean, description: The program outputs more than the limit allows }
    effects: none
