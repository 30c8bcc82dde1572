//! Write a Mortise plugin as plain functions on serde types.
//!
//! ```
//! use mortise::{Result, kv};
//!
//! fn visit(page: &str) -> Result<u64> {
//!     let visits = kv::get(page)?.unwrap_or(0) + 1;
//!     kv::set(page, visits)?;
//!     Ok(visits)
//! }
//!
//! mortise::plugin! {
//!     capabilities: { "counter.visit" => visit },
//! }
//! ```
//!
//! Start at [`plugin!`]. Each of the host's services is a module, and [`call`] reaches other plugins.

#![warn(missing_docs)]
#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abi;
mod bus;
mod codec;
mod date;
mod fault;
mod guest;
mod hook;
mod panic;
mod plugin;
mod registry;
mod services;
mod value;

pub use bus::{Event, Meta, Reply, dispatch, emit};
pub use codec::Encoded;
pub use date::Date;
pub use fault::{Fault, FaultFields, Result};
pub use guest::{Call, Handlers};
pub use hook::{After, Before, Verdict};
pub use registry::{Ticket, begin, call, next};
pub use serde_bytes::{ByteBuf, Bytes};
pub use services::*;
pub use value::Value;

/// What [`plugin!`] expands to uses these.
#[doc(hidden)]
pub mod __private {
    pub use crate::abi::exports::*;
    pub use crate::abi::inbox::realloc;
    pub use crate::guest::{Delivery, Guest, nil};
}
