//! What the host provides. Each takes a name and a value, flattened, and a place for its result.

use super::{RawEnding, RawOption, RawResult, RawValue};

type Bytes = *const u8;

#[link(wasm_import_module = "mortise:plugin/registry@0.1.0")]
unsafe extern "C" {
    pub fn call(id: Bytes, id_len: usize, case: u32, input: Bytes, len: usize, out: *mut RawResult<RawValue>);
    pub fn begin(id: Bytes, id_len: usize, case: u32, input: Bytes, len: usize, out: *mut RawResult<u32>);
    pub fn next(out: *mut RawOption<RawEnding>);
    pub fn cancel(ticket: u32);
}

#[link(wasm_import_module = "mortise:plugin/bus@0.1.0")]
unsafe extern "C" {
    pub fn emit(topic: Bytes, topic_len: usize, case: u32, payload: Bytes, len: usize, out: *mut RawResult<()>);
    pub fn dispatch(
        topic: Bytes,
        topic_len: usize,
        case: u32,
        payload: Bytes,
        len: usize,
        out: *mut RawResult<RawValue>,
    );
}
