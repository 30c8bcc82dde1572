name: echo
version: 0.1.0
description: Returns the bytes that it is given
entrypoint: plugin.wasm
capabilities:
  - id: echo.echo
    input: { type: object, required: [data], properties: { data: { type: string, format: binary } } }
    output: { type: object, required: [data], properties: { data: { type: string, format: binary } } }
    effects: none
