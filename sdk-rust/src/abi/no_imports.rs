//! Outside WebAssembly there is no host. A plugin still compiles there, for `cargo test`, and each host call fails.

use super::{RawEnding, RawFault, RawOption, RawResult, Slice};

pub unsafe extern "C" fn call<T>(_: *const u8, _: usize, _: u32, _: *const u8, _: usize, out: *mut RawResult<T>) {
    let fault = RawFault {
        code: Slice::of(b"unavailable"),
        message: Slice::of(b"There is no host outside WebAssembly. Test this with testPlugin from mortise/testing."),
        details: RawOption::None,
        transient: false,
    };
    unsafe { out.write(RawResult::Err(fault)) }
}

pub use {call as begin, call as dispatch, call as emit};

pub unsafe fn next(out: *mut RawOption<RawEnding>) {
    unsafe { out.write(RawOption::None) }
}

pub unsafe fn cancel(_: u32) {}
