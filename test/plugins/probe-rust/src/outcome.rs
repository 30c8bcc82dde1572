use mortise::{Fault, Result, Value};
use serde::Serialize;

/// A result as a value, so that a test sees the fault as the guest did.
#[derive(Serialize)]
pub struct Outcome {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Fault>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listener: Option<String>,
}

impl From<Result<Value>> for Outcome {
    fn from(result: Result<Value>) -> Self {
        let (value, fault) = result.map_or_else(|fault| (None, Some(fault)), |value| (Some(value), None));
        Self { ok: fault.is_none(), value, fault, index: None, listener: None }
    }
}

/// The outcome of one try or, with `times`, a tally of that many.
pub fn attempt(times: Option<u64>, once: impl Fn() -> Result<Value>) -> Result<Value> {
    let Some(times) = times else { return Value::of(&Outcome::from(once())) };
    let (mut faults, mut last) = (0u64, None);
    for _ in 0..times {
        let outcome = Outcome::from(once());
        faults += u64::from(!outcome.ok);
        last = Some(outcome);
    }
    Ok(Value::from_iter([("faults", faults.into()), ("last", Value::of(&last)?)]))
}
