//! Hooks see the calls that the manifest lists under `hooks`, and may rewrite or veto them.

use serde::{Deserialize, Serialize};

use crate::codec::{Encoded, encode};
use crate::{Result, Value};

/// A call that is about to run.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Before<I = Value> {
    /// What is called.
    pub capability: String,
    /// The plugin that calls it, or `host`.
    pub caller: String,
    /// The input, as the hooks before this one left it.
    pub input: I,
}

/// A call that has returned a value.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct After<I = Value, O = Value> {
    /// What was called.
    pub capability: String,
    /// The plugin that called it, or `host`.
    pub caller: String,
    /// The input that it ran with.
    pub input: I,
    /// The output, as the hooks before this one left it.
    pub output: O,
}

/// What a hook decides. A hook that fails vetoes the call too.
///
/// ```
/// use mortise::{Before, Result, Verdict};
///
/// fn shorten(call: Before<String>) -> Result<Verdict<String>> {
///     Ok(match call.input.len() {
///         0 => Verdict::Veto("A note cannot be empty.".into()),
///         1..=80 => Verdict::Pass,
///         _ => Verdict::Replace(call.input.chars().take(80).collect()),
///     })
/// }
///
/// mortise::plugin! { before: { "notes.add" => shorten } }
/// ```
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict<T = Value> {
    /// Changes nothing.
    Pass,
    /// Stands in for the input before a call, or for the output after it.
    Replace(T),
    /// Refuses the call, for this reason.
    Veto(String),
}

impl<T: Serialize> Verdict<T> {
    /// `key` names what `Replace` replaces.
    pub(crate) fn encode(self, key: &str) -> Result<Encoded> {
        match self {
            Self::Pass => encode(&()),
            Self::Replace(value) => encode(&Single(key, value)),
            Self::Veto(reason) => encode(&Single("veto", reason)),
        }
    }
}

/// A map of one entry.
struct Single<'a, T>(&'a str, T);

impl<T: Serialize> Serialize for Single<'_, T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}
