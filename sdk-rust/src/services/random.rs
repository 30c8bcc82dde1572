//! Random numbers. [`bytes`] is fit for keys and tokens. The others are quicker, and are not.

use std::cell::Cell;

use crate::{ByteBuf, Result, call};

/// The host's limit for one call.
const MOST_AT_ONCE: usize = 65_536;

thread_local! {
    static STATE: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Bytes from the host's secure generator.
pub fn bytes(length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    for start in (0..length).step_by(MOST_AT_ONCE) {
        let more: ByteBuf = call("random.bytes", fields!(length: MOST_AT_ONCE.min(length - start)))?;
        bytes.extend_from_slice(&more);
    }
    Ok(bytes)
}

/// Any 64 bits, from SplitMix64. The host seeds it at the first use in each call.
pub fn u64() -> Result<u64> {
    let state = STATE.get().map_or_else(seed, Ok)?.wrapping_add(0x9e37_79b9_7f4a_7c15);
    STATE.set(Some(state));
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    Ok(mixed ^ mixed >> 31)
}

/// A number from 0 up to, but not including, 1.
pub fn f64() -> Result<f64> {
    Ok((u64()? >> 11) as f64 / (1u64 << 53) as f64)
}

fn seed() -> Result<u64> {
    Ok(bytes(8)?.into_iter().fold(0, |seed, byte| seed << 8 | u64::from(byte)))
}

/// A `per-call` plugin starts every call from one snapshot, so a seed that was kept would repeat.
#[inline]
pub(crate) fn forget_seed() {
    STATE.set(None);
}
