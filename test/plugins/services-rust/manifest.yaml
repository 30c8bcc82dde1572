name: services
version: 0.1.0
description: Uses each typed service of the Rust SDK, and panics if one answers wrongly
entrypoint: plugin.wasm
capabilities:
  - services.admin
  - services.basics
  - services.context
  - services.env
  - services.fs
  - services.http
  - services.job
  - services.kv
  - services.timer
listens: [timer.*]
emits: [services.rang]
permissions:
  [kv, data, "net:127.0.0.1", "env:COLOUR", "context:read:board", "context:write:board", "admin:read", "admin:restart"]
config: { type: object, properties: { size: { type: integer, default: 3 } } }
