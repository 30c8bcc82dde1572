//! Environment variables. Each needs `env:NAME`.

use std::collections::BTreeMap;

use crate::{Result, call};

/// A variable's value, if it is set.
pub fn get(name: &str) -> Result<Option<String>> {
    call("env.get", fields!(name: name))
}

/// The variables that are granted and set.
pub fn list() -> Result<BTreeMap<String, String>> {
    call("env.list", ())
}
