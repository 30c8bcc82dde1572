//! Waiting, and timers. A timer arrives as the event `timer.NAME`.

use std::time::Duration;

use serde::Serialize;

use super::millis;
use crate::{Result, call};

/// Waits. That burns no fuel, but counts towards the call's timeout.
pub fn sleep(duration: Duration) -> Result {
    call("timer.sleep", fields!(ms: millis(duration)))
}

/// Starts a timer that repeats.
pub fn every(name: &str, period: Duration, payload: impl Serialize) -> Result {
    call("timer.start", fields!(name: name, ms: millis(period), payload: payload))
}

/// Starts a timer that fires once.
pub fn once(name: &str, delay: Duration, payload: impl Serialize) -> Result {
    call("timer.start", fields!(name: name, ms: millis(delay), payload: payload, once: true))
}

/// Stops a timer.
pub fn stop(name: &str) -> Result {
    call("timer.stop", fields!(name: name))
}
