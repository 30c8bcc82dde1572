use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use crate::Value;

/// What every handler and every host call returns.
pub type Result<T = (), E = Fault> = std::result::Result<T, E>;

/// A failure: the host's, another plugin's or this one's own.
///
/// One that a handler returns reaches its caller as `failed`, with its code in the details. `?` makes one from any
/// standard error, which is why it is not one itself.
///
/// ```
/// use mortise::{Fault, Result};
///
/// fn parse_age(text: &str) -> Result<u8> {
///     match text.parse()? {
///         0..18 => Err(Fault::new("too-young", "Come back at 18.").with_details(18)),
///         age => Ok(age),
///     }
/// }
/// assert_eq!(parse_age("7").unwrap_err().code, "too-young");
/// assert_eq!(parse_age("seven").unwrap_err().code, "error");
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault(Box<FaultFields>);

/// What a [`Fault`] holds. It is boxed there, so that a result that succeeds stays small.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FaultFields {
    /// Such as `denied` or `not-found` from the host, or any word of a plugin's own.
    pub code: String,
    /// What happened, and what to do about it.
    pub message: String,
    /// More about it, for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    /// The same call may succeed if it is tried again.
    #[serde(default)]
    pub transient: bool,
}

impl Fault {
    /// A fault that is not transient and has no details.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self(Box::new(FaultFields { code: code.into(), message: message.into(), details: None, transient: false }))
    }

    /// Adds details.
    pub fn with_details(mut self, details: impl Into<Value>) -> Self {
        self.details = Some(details.into());
        self
    }

    /// Says that the same call may succeed if it is tried again.
    pub fn transient(mut self) -> Self {
        self.transient = true;
        self
    }
}

impl Deref for Fault {
    type Target = FaultFields;

    fn deref(&self) -> &FaultFields {
        &self.0
    }
}

impl DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut FaultFields {
        &mut self.0
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::new("error", error.to_string())
    }
}
