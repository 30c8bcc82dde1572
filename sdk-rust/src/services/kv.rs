//! Storage that is private to the plugin and outlives it. Needs `kv` under `permissions`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Result, Value, call};

/// A key with its value.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Entry<T = Value> {
    /// The key.
    pub key: String,
    /// The value.
    pub value: T,
}

/// Some of the entries under a prefix.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Page<T = Value> {
    /// In the order of their keys.
    pub entries: Vec<Entry<T>>,
    /// Whether others come after the last of them.
    pub more: bool,
}

/// One step of a [`batch`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Operation<'a> {
    /// Stores a value.
    Set { key: &'a str, value: Value },
    /// Removes a key.
    Delete { key: &'a str },
    /// Lets the batch go ahead only if the key has this value. Null stands for a key that is not there.
    Check { key: &'a str, value: Value },
}

/// The value under a key, if there is one.
pub fn get<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    call("kv.get", fields!(key: key))
}

/// Stores a value.
pub fn set(key: &str, value: impl Serialize) -> Result {
    call("kv.set", fields!(key: key, value: value))
}

/// Removes a key.
pub fn delete(key: &str) -> Result {
    call("kv.delete", fields!(key: key))
}

/// The entries whose keys start with `prefix`. For the next page, give the last key as `after`.
pub fn list<T: DeserializeOwned>(prefix: &str, after: Option<&str>, limit: Option<u32>) -> Result<Page<T>> {
    call("kv.list", fields!(prefix: prefix; after?: after, limit?: limit))
}

/// Applies all of the operations or, if a check does not hold, none. Returns whether it did.
///
/// ```no_run
/// use mortise::Value;
/// use mortise::kv::{self, Operation::{Check, Set}};
///
/// let claimed = kv::batch(&[Check { key: "owner", value: Value::Null }, Set { key: "owner", value: "Ada".into() }])?;
/// # mortise::Result::<()>::Ok(())
/// ```
pub fn batch(operations: &[Operation]) -> Result<bool> {
    call("kv.batch", fields!(operations: operations))
}
