//! The `plugin` world by hand, in JSON. The bindings of WASI free what the host allocates, so they need the
//! `cabi_realloc` that comes with them, and not the SDK's.

use std::slice::from_raw_parts;

/// A `result` that holds JSON. Nothing is freed, since a test makes few calls.
fn reply(json: String) -> *const [usize; 10] {
    let json = json.leak();
    Box::leak(Box::new([0, 1, json.as_ptr() as usize, json.len(), 0, 0, 0, 0, 0, 0]))
}

#[unsafe(export_name = "mortise:plugin/guest@0.1.0#invoke")]
unsafe extern "C" fn invoke(
    name: *const u8,
    name_len: usize,
    _: u32,
    input: *const u8,
    len: usize,
) -> *const [usize; 10] {
    let (name, input) = unsafe { (from_raw_parts(name, name_len), from_raw_parts(input, len)) };
    reply(crate::run(name, input).to_string())
}

#[unsafe(export_name = "mortise:plugin/guest@0.1.0#lifecycle")]
extern "C" fn lifecycle(_: u32, _: u32, _: u32, _: u32, _: u32) -> *const [usize; 10] {
    reply("null".into())
}

#[unsafe(export_name = "mortise:plugin/guest@0.1.0#on-event")]
extern "C" fn on_event(_: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32) -> *const [usize; 10] {
    reply("null".into())
}
