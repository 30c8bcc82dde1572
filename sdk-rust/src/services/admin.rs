//! Watching and restarting other plugins.

use serde::Deserialize;

use crate::{Result, call};

/// One plugin's counters.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Stats {
    /// Its name, as its operator gave it.
    pub name: String,
    /// Its manifest's version.
    pub version: String,
    /// Where it is in its lifecycle.
    pub state: String,
    /// Whether it passed its latest health check.
    pub healthy: bool,
    /// The calls that it has served.
    pub calls: u64,
    /// Those that ended in a fault.
    pub faults: u64,
    /// Those that cost it an instance.
    pub crashes: u64,
}

/// The counters of every plugin. Needs `admin:read`.
pub fn stats() -> Result<Vec<Stats>> {
    call("admin.stats", ())
}

/// Stops a plugin and starts it again. Needs `admin:restart`.
pub fn restart(plugin: &str) -> Result {
    call("admin.restart", fields!(plugin: plugin))
}
