name: stranger
version: 0.1.0
description: Does some honest work for the demo, and then misbehaves
entrypoint: plugin.wasm
capabilities:
  - { id: stranger.work, input: { type: string } }
  - stranger.snoop
  - stranger.spin
  - stranger.hog
uses: [calculator.evaluate]
emits: [task.completed]
permissions: ["env:HOME"]
