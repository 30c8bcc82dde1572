name: wasi
version: 0.1.0
description: Calls the interfaces of WASI 0.2 directly
entrypoint: plugin.wasm
capabilities: [wasi.fetch, wasi.header, wasi.hoard, wasi.open, wasi.socket]
