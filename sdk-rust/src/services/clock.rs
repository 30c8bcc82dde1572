//! The time. `SystemTime::now` and `Instant::now` panic in WebAssembly, so use these.

use std::time::Duration;

use serde::Deserialize;

use crate::{Date, Result, call};

#[derive(Deserialize)]
struct Now {
    ms: f64,
    monotonic: f64,
}

/// The date and time.
pub fn now() -> Result<Date> {
    call("clock.now", ()).map(|now: Now| Date::from_millis(now.ms as i64))
}

/// The time since some fixed moment. It never goes back.
pub fn monotonic() -> Result<Duration> {
    call("clock.now", ()).map(|now: Now| Duration::from_secs_f64(now.monotonic / 1000.0))
}
