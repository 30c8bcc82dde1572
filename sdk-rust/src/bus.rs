//! Events, to and from other plugins.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::abi::outgoing;
use crate::codec::encode;
use crate::{Fault, Result, Value};

/// An event on a topic that the manifest lists under `listens`.
#[derive(Debug, Clone, PartialEq)]
pub struct Event<P = Value> {
    /// The topic itself, not the pattern that matched it.
    pub topic: String,
    /// What was sent with it.
    pub payload: P,
    /// What the host says about it.
    pub meta: Meta,
}

/// Where an event comes from. The host sets this, so no plugin can forge it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meta {
    /// Names this event.
    pub id: String,
    /// Who emitted it.
    pub source: String,
    /// Shared by all that follows from one call.
    pub trace_id: String,
    /// The event in whose course it was emitted.
    pub parent_id: Option<String>,
}

/// One listener's answer to [`dispatch`].
#[derive(Debug, Clone, PartialEq)]
pub struct Reply<T = Value> {
    /// The listener's name.
    pub listener: String,
    /// What it returned.
    pub result: Result<T>,
}

/// Queues an event for its listeners, and returns at once. The manifest lists the topic under `emits`.
///
/// ```no_run
/// mortise::emit("notes.added", "Buy milk")?;
/// # mortise::Result::<()>::Ok(())
/// ```
pub fn emit(topic: &str, payload: impl Serialize) -> Result {
    outgoing::emit(topic, encode(&payload)?)
}

/// Runs the listeners in order, and returns their replies. One that does not fit `T` is a fault for that listener alone.
///
/// ```no_run
/// let votes = mortise::dispatch::<bool>("release.proposed", "2.0.0")?;
/// let agreed = votes.iter().all(|vote| vote.result == Ok(true));
/// # mortise::Result::<()>::Ok(())
/// ```
pub fn dispatch<T: DeserializeOwned>(topic: &str, payload: impl Serialize) -> Result<Vec<Reply<T>>> {
    #[derive(Deserialize)]
    struct Entry {
        listener: String,
        #[serde(default)]
        value: Value,
        fault: Option<Fault>,
    }
    let entries: Vec<Entry> = outgoing::dispatch(topic, encode(&payload)?, |replies| replies.decode())?;
    let reply = |Entry { listener, value, fault }| Reply { listener, result: fault.map_or_else(|| value.to(), Err) };
    Ok(entries.into_iter().map(reply).collect())
}
