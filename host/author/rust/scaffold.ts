import { COMPONENTIZER } from '../componentize.ts'
import type { Project, Scaffold } from '../language.ts'
import { snakeCase } from '../names.ts'

const cargoToml = (name: string): string => `[package]
name = "${snakeCase(name)}_plugin"
version = "0.1.0"
edition = "2024"
publish = false

[lib]
crate-type = ["cdylib"]

[dependencies]
mortise = { path = "node_modules/mortise/sdk-rust" }
serde = { version = "1", features = ["derive"] }

[profile.release]
lto = true
codegen-units = 1

# Its own workspace, even inside another.
[workspace]
`

const LIB_RS = `mod generated;

use generated::{Capabilities, GreetInput, GreetOutput};
use mortise::Result;

fn greet(input: GreetInput) -> Result<GreetOutput> {
    let greeting = format!("Hello, {}!", input.name);
    Ok(GreetOutput { greeting })
}

mortise::plugin! {
    capabilities: Capabilities { greet },
}
`

export function scaffold({ manifest }: Project): Scaffold {
  return {
    // The suffix lets a plugin be named after a keyword, or after the crate that it wraps.
    files: { 'Cargo.toml': cargoToml(manifest.name), 'src/lib.rs': LIB_RS },
    tools: [COMPONENTIZER],
    ignore: ['target'],
  }
}
