//! The canonical ABI of `wit/plugin.wit`, and all of the SDK's unsafe code.
//!
//! It is written out, not generated, so that a call allocates nothing and needs no post-return function: arguments
//! arrive in the [`inbox`], and a result stays in the codec's buffer until the next call.

pub mod exports;
#[cfg(all(feature = "getrandom", target_arch = "wasm32"))]
mod getrandom;
#[cfg_attr(not(target_arch = "wasm32"), path = "no_imports.rs")]
mod imports;
pub mod inbox;
pub mod outgoing;

use crate::codec::Payload;

/// A `string` or a `list<u8>`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slice {
    pointer: *const u8,
    length: usize,
}

/// A `value`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawValue {
    is_json: bool,
    bytes: Slice,
}

/// A `fault`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawFault {
    code: Slice,
    message: Slice,
    details: RawOption<RawValue>,
    transient: bool,
}

// `repr(C, u8)` is a tag followed by a union of the cases, which is how the canonical ABI lays out a variant.

#[repr(C, u8)]
#[derive(Clone, Copy)]
pub enum RawOption<T> {
    None,
    Some(T),
}

#[repr(C, u8)]
#[derive(Clone, Copy)]
pub enum RawResult<T> {
    Ok(T),
    Err(RawFault),
}

/// A `tuple<u32, result<value, fault>>`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawEnding {
    ticket: u32,
    result: RawResult<RawValue>,
}

impl Slice {
    fn of(bytes: &[u8]) -> Self {
        Self { pointer: bytes.as_ptr(), length: bytes.len() }
    }

    /// # Safety
    /// The host wrote it to a part of the inbox that is not released during `'a`.
    unsafe fn bytes<'a>(self) -> &'a [u8] {
        unsafe { std::slice::from_raw_parts(self.pointer, self.length) }
    }

    /// # Safety
    /// As for [`Self::bytes`], and it is a `string`, which the host always writes as UTF-8.
    unsafe fn text<'a>(self) -> &'a str {
        unsafe { std::str::from_utf8_unchecked(self.bytes()) }
    }
}

impl RawValue {
    fn msgpack(bytes: &[u8]) -> Self {
        Self { is_json: false, bytes: Slice::of(bytes) }
    }

    /// # Safety
    /// As for [`Slice::bytes`].
    unsafe fn payload<'a>(self) -> Payload<'a> {
        let bytes = unsafe { self.bytes.bytes() };
        if self.is_json { Payload::from_json(bytes) } else { Payload::from_msgpack(bytes) }
    }
}
