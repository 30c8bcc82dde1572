//! Versioned sections that plugins share. Needs `context:read:SECTION` or `context:write:SECTION`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Result, Value, call};

/// A section as it is now.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Section<T = Value> {
    /// Rises with each write.
    pub version: u64,
    /// `None` until it is first written.
    pub value: Option<T>,
}

/// One write to a section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Revision<T = Value> {
    /// The version that it made.
    pub version: u64,
    /// Who wrote it.
    pub writer: String,
    /// In milliseconds since 1970.
    pub at: f64,
    /// What was written.
    pub value: T,
}

/// Reads a section.
pub fn get<T: DeserializeOwned>(section: &str) -> Result<Section<T>> {
    call("context.get", fields!(section: section))
}

/// Writes a section and returns its new version. With `if_version`, it fails if the section is at any other.
pub fn set(section: &str, value: impl Serialize, if_version: Option<u64>) -> Result<u64> {
    let written: Section<()> = call("context.set", fields!(section: section, value: value; if_version?: if_version))?;
    Ok(written.version)
}

/// The writes to a section, oldest first.
pub fn history<T: DeserializeOwned>(section: &str) -> Result<Vec<Revision<T>>> {
    call("context.history", fields!(section: section))
}
