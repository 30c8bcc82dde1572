//! A component that knows nothing of Mortise, made with wit-bindgen.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

use example::types::mirror;
use exports::example::types::api::{self, Color, Sample};

wit_bindgen::generate!({ path: "../types.wit" });

struct Peer;
struct Counter(Cell<u32>);

impl Guest for Peer {
    fn count() -> u32 {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        CALLS.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn greet(name: String, greeting: Option<String>) -> String {
        format!("{}, {name}!", greeting.as_deref().unwrap_or("Hello"))
    }
}

impl api::Guest for Peer {
    type Counter = Counter;

    fn relay(value: Sample) -> Sample {
        mirror::reflect(&value)
    }

    fn look(key: String) -> String {
        mirror::lookup(&key).map_or_else(|reason| format!("failed: {reason}"), |found| format!("found {found}"))
    }

    fn divide(dividend: u64, divisor: u64) -> Result<u64, Color> {
        dividend.checked_div(divisor).ok_or(Color::Red)
    }
}

impl api::GuestCounter for Counter {
    fn new() -> Self {
        Self(Cell::new(0))
    }

    fn next(&self) -> u32 {
        self.0.replace(self.0.get() + 1)
    }
}

export!(Peer);
