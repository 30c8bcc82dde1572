//! The exports. `plugin!` gives them their names, since only the plugin's own crate knows its handlers.

use std::cell::UnsafeCell;

use super::inbox::Mark;
use super::{RawFault, RawOption, RawResult, RawValue, Slice};
use crate::codec::{self, Encoded};
use crate::guest::{Call, Delivery, Guest};
use crate::{Fault, Result};

/// Where an export's result is.
pub type Returned = *const RawResult<RawValue>;

thread_local! {
    static RETURNED: UnsafeCell<RawResult<RawValue>> = const {
        UnsafeCell::new(RawResult::Ok(RawValue { is_json: false, bytes: Slice { pointer: std::ptr::null(), length: 0 } }))
    };
}

/// A flattened `string`.
pub fn name(pointer: *const u8, length: usize) -> Slice {
    Slice { pointer, length }
}

/// A flattened `value`.
pub fn value(case: u32, pointer: *const u8, length: usize) -> RawValue {
    RawValue { is_json: case != 0, bytes: Slice { pointer, length } }
}

/// # Safety
/// The arguments are the host's.
pub unsafe fn lifecycle<G: Guest>(phase: Slice, input: RawValue) -> Returned {
    let (phase, input) = unsafe { (phase.text(), input.payload()) };
    if phase == "init" {
        crate::panic::report_to_host();
    }
    unsafe { serve(|| G::lifecycle(Call::new(phase, &input))) }
}

/// # Safety
/// The arguments are the host's.
#[inline]
pub unsafe fn invoke<G: Guest>(capability: Slice, input: RawValue) -> Returned {
    unsafe { serve(|| G::invoke(Call::new(capability.text(), &input.payload()))) }
}

/// # Safety
/// The arguments are the host's.
pub unsafe fn on_event<G: Guest>(topic: Slice, payload: RawValue, meta: RawValue) -> Returned {
    unsafe { serve(|| G::deliver(Delivery::new(topic.text(), &payload.payload(), &meta.payload()))) }
}

/// # Safety
/// This is the outermost frame that borrows from the inbox.
#[inline]
unsafe fn serve(handler: impl FnOnce() -> Result<Encoded>) -> Returned {
    codec::trim_buffer();
    crate::random::forget_seed();
    let result = match handler() {
        // Dropping the output only hands its buffer back, where the host reads it before any more of the guest runs.
        Ok(output) => RawResult::Ok(RawValue::msgpack(&output.0)),
        Err(fault) => RawResult::Err(lower_fault(fault)),
    };
    unsafe { Mark::EMPTY.release() };
    RETURNED.with(|returned| {
        unsafe { returned.get().write(result) };
        returned.get().cast_const()
    })
}

/// Lays the details, the code and the message end to end in the codec's buffer.
#[cold]
fn lower_fault(fault: Fault) -> RawFault {
    let mut encoded = codec::encode(&fault.details).expect("a Value can always be encoded");
    let details_length = encoded.0.len();
    encoded.0.extend(fault.code.bytes().chain(fault.message.bytes()));
    let (details, text) = encoded.0.split_at(details_length);
    let (code, message) = text.split_at(fault.code.len());
    RawFault {
        code: Slice::of(code),
        message: Slice::of(message),
        details: if fault.details.is_some() { RawOption::Some(RawValue::msgpack(details)) } else { RawOption::None },
        transient: fault.transient,
    }
}
