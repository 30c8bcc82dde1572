name: services
version: 0.1.0
description: Reports what the Go SDK's services and Go's standard library answer
entrypoint: plugin.wasm
capabilities:
  - services.admin
  - services.basics
  - services.context
  - services.crash
  - services.env
  - services.files
  - services.goroutines
  - services.http
  - services.job
  - services.kv
  - services.os
  - services.random
  - services.timer
uses: [app.echo]
listens: [timer.*]
emits: [services.rang]
permissions: [kv, data, "net:127.0.0.1", "env:COLOUR", "context:read:board", "context:write:board", "admin:read"]
config: { type: object, properties: { size: { type: integer, default: 3 } } }
