//! The imports, as safe functions. What each brings is lent to a closure, and then released.

use std::mem::MaybeUninit;

use super::inbox::Mark;
use super::{RawFault, RawOption, RawResult, RawValue, imports};
use crate::codec::{Encoded, Payload};
use crate::{Fault, Result};

type Import<T> = unsafe extern "C" fn(*const u8, usize, u32, *const u8, usize, *mut RawResult<T>);

const MSGPACK: u32 = 0;

pub fn call<T>(capability: &str, input: Encoded, read: impl FnOnce(Payload) -> Result<T>) -> Result<T> {
    send(imports::call, capability, input, |value: RawValue| read(unsafe { value.payload() }))
}

pub fn begin(capability: &str, input: Encoded) -> Result<u32> {
    send(imports::begin, capability, input, Ok)
}

pub fn next<T>(read: impl FnOnce(Payload) -> Result<T>) -> Option<(u32, Result<T>)> {
    receive(
        |out| unsafe { imports::next(out) },
        |ending| {
            let RawOption::Some(ending) = ending else { return None };
            Some((ending.ticket, lift(ending.result).and_then(|value| read(unsafe { value.payload() }))))
        },
    )
}

pub fn cancel(ticket: u32) {
    unsafe { imports::cancel(ticket) }
}

pub fn emit(topic: &str, payload: Encoded) -> Result<()> {
    send(imports::emit, topic, payload, Ok)
}

pub fn dispatch<T>(topic: &str, payload: Encoded, read: impl FnOnce(Payload) -> Result<T>) -> Result<T> {
    send(imports::dispatch, topic, payload, |value: RawValue| read(unsafe { value.payload() }))
}

#[inline]
fn send<Raw, T>(import: Import<Raw>, name: &str, value: Encoded, read: impl FnOnce(Raw) -> Result<T>) -> Result<T> {
    receive(
        move |out| unsafe { import(name.as_ptr(), name.len(), MSGPACK, value.0.as_ptr(), value.0.len(), out) },
        |result| lift(result).and_then(read),
    )
}

#[inline]
fn receive<Raw, T>(import: impl FnOnce(*mut Raw), read: impl FnOnce(Raw) -> T) -> T {
    let mark = Mark::now();
    let mut out = MaybeUninit::uninit();
    import(out.as_mut_ptr());
    // SAFETY: the import has written its result, and no public closure can keep a borrow of the payload.
    let value = read(unsafe { out.assume_init() });
    unsafe { mark.release() };
    value
}

fn lift<T>(result: RawResult<T>) -> Result<T> {
    match result {
        RawResult::Ok(value) => Ok(value),
        RawResult::Err(fault) => Err(lift_fault(fault)),
    }
}

#[cold]
fn lift_fault(raw: RawFault) -> Fault {
    // SAFETY: only `receive` leads here, before it releases what the host wrote.
    let mut fault = unsafe { Fault::new(raw.code.text(), raw.message.text()) };
    fault.transient = raw.transient;
    if let RawOption::Some(details) = raw.details {
        fault.details = unsafe { details.payload() }.decode().ok();
    }
    fault
}
