//! Work that outlasts a call. The handler returns a job's id, and its caller later gets the event `job.completed`.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::millis;
use crate::{Fault, Result, Value, call};

/// How far a job has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Not completed yet.
    Pending,
    /// Completed with a value.
    Done,
    /// Completed with an error, or expired.
    Failed,
}

/// A job, as [`get`] finds it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Job<T = Value> {
    /// What [`defer`] returned.
    pub id: String,
    /// How far it has come.
    pub state: State,
    /// Its result, if it is done.
    pub value: Option<T>,
    /// Why it failed, if it has.
    pub error: Option<Value>,
}

/// Opens a job and returns its id. `ttl` is how long it may stay pending.
pub fn defer(ttl: Option<Duration>) -> Result<String> {
    #[derive(Deserialize)]
    struct Deferred {
        id: String,
    }
    call("job.defer", fields!(; ttl?: ttl.map(millis))).map(|Deferred { id }| id)
}

/// Completes a job with a value.
pub fn complete(id: &str, value: impl Serialize) -> Result {
    call("job.complete", fields!(id: id, value: value))
}

/// Completes a job with an error.
pub fn fail(id: &str, error: &Fault) -> Result {
    call("job.complete", fields!(id: id, error: error))
}

/// Looks a job up.
pub fn get<T: DeserializeOwned>(id: &str) -> Result<Job<T>> {
    call("job.get", fields!(id: id))
}
