//! The plugin's log. `println!` goes nowhere in WebAssembly, so use this.
//!
//! ```
//! let rows = 7;
//! mortise::log::info(format_args!("Imported {rows} rows"));
//! ```

use std::fmt::Display;

use serde::Serialize;

use crate::{Result, call};

/// How much a line matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Writes a line with fields, which are a struct or a map.
pub fn write(level: Level, message: impl Display, fields: impl Serialize) -> Result {
    call("log.write", fields!(level: level, message: message.to_string(), fields: fields))
}

/// Writes a line at the level `debug`.
pub fn debug(message: impl Display) {
    line("debug", &message.to_string());
}

/// Writes a line at the level `info`.
pub fn info(message: impl Display) {
    line("info", &message.to_string());
}

/// Writes a line at the level `warn`.
pub fn warn(message: impl Display) {
    line("warn", &message.to_string());
}

/// Writes a line at the level `error`.
pub fn error(message: impl Display) {
    line("error", &message.to_string());
}

/// Gives the trap that follows its message.
pub(crate) fn fatal(message: &str) {
    line("fatal", message);
}

/// A line that the host drops is no reason for a call to fail.
fn line(level: &str, message: &str) {
    let _: Result = call("log.write", fields!(level: level, message: message));
}
