//! The host's services, typed. Each function is one [`call`](crate::call).

// `fields!` names each type parameter after its field.
#![allow(non_camel_case_types)]

/// A map with these fields, written straight to the wire. A field marked `?` is an `Option`, left out when `None`.
macro_rules! fields {
    ($($name:ident: $value:expr),* $(; $($optional:ident?: $option:expr),*)?) => {{
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Fields<$($name,)* $($($optional,)*)?> {
            $($name: $name,)*
            $($(#[serde(skip_serializing_if = "Option::is_none")] $optional: Option<$optional>,)*)?
        }
        Fields { $($name: $value,)* $($($optional: $option,)*)? }
    }};
}

pub mod admin;
pub mod clock;
pub mod context;
mod current;
pub mod env;
pub mod fs;
pub mod http;
pub mod job;
pub mod kv;
pub mod log;
pub mod random;
pub mod timer;

pub use current::{CallContext, call_context, config, progress};

/// The host counts in milliseconds. Rounding up never ends a wait early.
fn millis(duration: std::time::Duration) -> u64 {
    duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}
