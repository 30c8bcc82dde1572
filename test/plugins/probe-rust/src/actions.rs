use std::collections::HashMap;
use std::hint::black_box;

use mortise::{Fault, Reply, Result, Value};
use serde::Deserialize;

use crate::outcome::{Outcome, attempt};
use crate::{CONFIG, COUNT, SEEN};

#[derive(Deserialize)]
struct Request {
    #[serde(alias = "topic")]
    capability: String,
    #[serde(alias = "payload", default)]
    input: Value,
    times: Option<u64>,
}

#[derive(Deserialize)]
struct Parallel {
    calls: Vec<Request>,
    take: Option<usize>,
}

pub fn run(name: &str, input: Value) -> Result<Value> {
    match name {
        "echo" => Ok(input),
        "count" => {
            COUNT.set(COUNT.get() + 1);
            Ok(COUNT.get().into())
        }
        "call" | "repeat" => request(&input, |capability, input| mortise::call(capability, input)),
        "emit" => request(&input, |topic, payload| mortise::emit(topic, payload).map(|()| Value::Null)),
        "dispatch" => request(&input, dispatch),
        "parallel" => parallel(input.to()?),
        "fail" => Err(input.to()?),
        "panic" => panic!("probe panicked"),
        "spin" => Ok(spin(input["iterations"].to()?)),
        "hog" => Ok((black_box(vec![1u8; input["bytes"].to()?]).len() as u64).into()),
        "random" => mortise::random::f64().map(Value::from),
        "config" => Ok(CONFIG.with_borrow(Value::clone)),
        "seen" => Ok(Value::Array(SEEN.with_borrow(|seen| seen.iter().cloned().collect()))),
        _ => Err(Fault::new("no-action", format!("The probe cannot {name}."))),
    }
}

fn request(request: &Value, send: fn(&str, &Value) -> Result<Value>) -> Result<Value> {
    let Request { capability, input, times } = request.to()?;
    attempt(times, || send(&capability, &input))
}

fn dispatch(topic: &str, payload: &Value) -> Result<Value> {
    let replies = mortise::dispatch(topic, payload)?.into_iter().map(|Reply { listener, result }| {
        let mut outcome = Outcome::from(result);
        outcome.listener = Some(listener);
        outcome
    });
    Value::of(&replies.collect::<Vec<_>>())
}

fn parallel(Parallel { calls, take }: Parallel) -> Result<Value> {
    let mut open = HashMap::new();
    let mut refused = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        match mortise::begin(&call.capability, &call.input) {
            Ok(ticket) => drop(open.insert(ticket, index)),
            Err(fault) => refused.push((Some(index), Err(fault))),
        }
    }
    let ended = std::iter::from_fn(|| mortise::next().map(|(ticket, result)| (open.remove(&ticket), result)));
    let outcomes = refused.into_iter().chain(ended).take(take.unwrap_or(usize::MAX)).map(|(index, result)| {
        let mut outcome = Outcome::from(result);
        outcome.index = index;
        outcome
    });
    let outcomes: Vec<_> = outcomes.collect();
    open.into_keys().for_each(mortise::Ticket::cancel);
    Value::of(&outcomes)
}

fn spin(iterations: Option<u64>) -> Value {
    let mut done = 0;
    while Some(done) != iterations {
        done = black_box(done + 1);
    }
    Value::Null
}
