name: understudy
version: 1.0.0
description: Stands in for each part of the agent
entrypoint: plugin.wasm
instances: pool
capabilities: [agent.step, model.chat, policy.check, session.say, memory.search]
uses: [session.*]
config:
  type: object
  properties:
    requests: { type: array, description: "What the loop asks for in each step, as [id, input]" }
