//! Every handler but `open` and `length` has a bug on purpose. test/fuzz/plugin.test.ts expects each to be found.
use std::sync::Mutex;

use mortise::{Event, Result, Value, http};
use serde::Deserialize;

static GREETED: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Each ticket, and whether it is still open.
static TICKETS: Mutex<Vec<(String, bool)>> = Mutex::new(Vec::new());

#[derive(Deserialize)]
struct Progress {
    done: u32,
    total: u32,
}

/// Cuts in the middle of a character.
fn preview(text: String) -> Result<String> {
    Ok(text[..text.len().min(8)].to_owned())
}

/// Passes 100 when more is done than there was.
fn percent(Progress { done, total }: Progress) -> Result<u32> {
    Ok(done * 100 / total)
}

/// Never forgets a greeting.
fn greet(name: String) -> Result<String> {
    let greeting = format!("Hello, {name:>300}");
    GREETED.lock().unwrap().push(greeting.clone());
    Ok(greeting)
}

/// Takes exponential time for the longest stairs.
fn ways(stairs: u32) -> Result<u64> {
    fn count(stairs: u32) -> u64 {
        if stairs < 2 { 1 } else { count(stairs - 1) + count(stairs - 2) }
    }
    Ok(if stairs < 38 { (0..stairs).fold((1, 1), |(a, b), _| (b, a + b)).0 } else { count(stairs) })
}

/// Takes it that a server always sends text.
fn rate((): ()) -> Result<String> {
    Ok(http::get("https://rates.invalid/today").send()?.text().unwrap().to_owned())
}

fn open(id: String) -> Result {
    TICKETS.lock().unwrap().splice(.., [(id, true)]);
    Ok(())
}

/// Cannot close a ticket twice.
fn close(id: String) -> Result {
    if let Some((_, is_open)) = TICKETS.lock().unwrap().iter_mut().find(|(known, _)| *known == id) {
        assert!(*is_open, "the ticket is closed");
        *is_open = false;
    }
    Ok(())
}

fn length(text: String) -> Result<usize> {
    Ok(text.chars().count())
}

/// Takes it that an order has items.
fn on_order(event: Event<Vec<Value>>) -> Result<Value> {
    Ok(event.payload[0].clone())
}

mortise::plugin! {
    capabilities: {
        "planted.preview" => preview,
        "planted.percent" => percent,
        "planted.greet" => greet,
        "planted.ways" => ways,
        "planted.rate" => rate,
        "planted.open" => open,
        "planted.close" => close,
        "planted.length" => length,
    },
    events: { "order.placed" => on_order },
}
