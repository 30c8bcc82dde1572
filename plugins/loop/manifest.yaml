name: loop
version: 0.1.0
description: The agent's loop, which asks the model and runs the tools that it calls
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: agent.step
    description: Takes one step in a session
    input:
      type: object
      required: [session, step, last, tokens, window]
      properties:
        session: { type: string }
        step: { type: integer }
        last: { enum: [user, assistant, tool] }
        tokens: { type: number }
        window: { type: number }
        finish: { enum: [stop, tools, length, filtered] }
    output:
      type: object
      required: [done]
      properties:
        done: { type: boolean }
uses: [session.*]
