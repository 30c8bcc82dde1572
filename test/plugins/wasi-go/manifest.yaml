name: wasi
version: 0.1.0
description: Reaches the world through Go's standard library alone
entrypoint: plugin.wasm
capabilities: [wasi.run]
