use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Result, Value, call};

/// What the host knows of the call that is running.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallContext {
    /// This plugin's name, as its operator gave it.
    pub plugin: String,
    /// The plugin that made the call, or `host`.
    pub caller: String,
    /// Shared by all that follows from one call.
    pub trace_id: String,
    /// When the call times out, in milliseconds since 1970.
    pub deadline: Option<f64>,
    /// What the embedder attached to the call.
    #[serde(default)]
    pub values: Value,
    /// Rises with each change of the configuration.
    pub config_version: u64,
}

/// Asks about the call that is running.
pub fn call_context() -> Result<CallContext> {
    call("call.context", ())
}

/// The current configuration, with the manifest's defaults filled in. The generated `Config` is its type.
pub fn config<T: DeserializeOwned>() -> Result<T> {
    call("config.get", ())
}

/// Tells the caller how the call is going.
pub fn progress(update: impl Serialize) -> Result {
    call("call.progress", update)
}
