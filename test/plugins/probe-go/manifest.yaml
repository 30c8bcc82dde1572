name: probe
version: 0.1.0
description: Lets a test drive the whole plugin contract from outside
entrypoint: plugin.wasm
capabilities:
  - probe.echo
  - probe.count
  - probe.call
  - probe.parallel
  - probe.repeat
  - probe.emit
  - probe.dispatch
  - probe.fail
  - probe.panic
  - probe.spin
  - probe.hog
  - probe.random
  - probe.config
  - probe.seen
config: { type: object }
