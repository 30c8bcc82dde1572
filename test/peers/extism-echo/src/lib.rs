//! The peer of the echo plugin in the benchmarks, on Extism's own PDK.

use extism_pdk::{FnResult, plugin_fn};

#[plugin_fn]
pub fn echo(input: Vec<u8>) -> FnResult<Vec<u8>> {
    Ok(input)
}
