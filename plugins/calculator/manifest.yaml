name: calculator
version: 0.1.0
description: Works out arithmetic
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: calculator.evaluate
    description: >-
      Evaluates an expression in floating point. It has + - * / % ^, brackets, pi, e, and the functions abs, sqrt,
      exp, ln, log10, log2, sin, cos, tan, asin, acos, atan (in radians), floor, ceil, round, min and max.
    input:
      type: object
      required: [expression]
      additionalProperties: false
      properties:
        expression: { type: string, maxLength: 10000, description: "Such as 2 * (3 + sqrt(16))" }
    output:
      type: object
      required: [result]
      properties:
        result: { type: number }
    effects: none
