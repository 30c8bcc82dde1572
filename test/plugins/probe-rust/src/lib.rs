//! The probe that `test/plugins/README.md` specifies. This file is what the host calls, and `actions` what that does.

mod actions;
mod outcome;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use actions::run;
use mortise::{After, Before, Call, Encoded, Event, Result, Value, Verdict};

const SEEN_LIMIT: usize = 1000;

thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
    static CONFIG: RefCell<Value> = const { RefCell::new(Value::Null) };
    static SEEN: RefCell<VecDeque<Value>> = const { RefCell::new(VecDeque::new()) };
}

fn see<const N: usize>(entry: [(&str, Value); N]) {
    SEEN.with_borrow_mut(|seen| {
        if seen.len() == SEEN_LIMIT {
            seen.pop_front();
        }
        seen.push_back(Value::from_iter(entry));
    });
}

fn configured(section: &str, key: &str) -> Value {
    CONFIG.with_borrow(|config| config[section][key].clone())
}

/// Runs an action from the configuration, if there is one.
fn act(action: &Value, default_input: Value) -> Result<Value> {
    let Some(name) = action["run"].as_str() else { return Ok(Value::Null) };
    run(name, action.get("input").cloned().unwrap_or(default_input))
}

fn invoke(call: Call) -> Result<Encoded> {
    call.serve(|input| run(call.name().rsplit('.').next().unwrap_or_default(), input))
}

fn run_phase(name: &str, action: &Value) -> Result {
    see([("kind", "phase".into()), ("phase", name.into())]);
    act(action, Value::Null).map(drop)
}

fn phase(name: &str) -> Result {
    run_phase(name, &configured("phases", name))
}

fn configure(name: &str, config: Value) -> Result {
    run_phase(name, &config["phases"][name])?;
    CONFIG.set(config);
    Ok(())
}

fn on_event(Event { topic, payload, meta }: Event) -> Result<Value> {
    let meta = Value::of(&meta)?;
    see([("kind", "event".into()), ("topic", topic.as_str().into()), ("payload", payload.clone()), ("meta", meta)]);
    act(&configured("events", &topic), payload)
}

fn hook(when: &str, capability: String, value: Value) -> Result<Verdict> {
    see([("kind", "hook".into()), ("when", when.into()), ("capability", capability.into()), ("value", value)]);
    let action = configured("hooks", when);
    Ok(match act(&action, Value::Null) {
        Ok(value) if action["run"].as_str() == Some("echo") => Verdict::Replace(value),
        Ok(_) => Verdict::Pass,
        Err(fault) => Verdict::Veto(fault.message.clone()),
    })
}

mortise::plugin! {
    capabilities: invoke,
    events: { "*" => on_event },
    before: { "*" => |call: Before| hook("before", call.capability, call.input) },
    after: { "*" => |call: After| hook("after", call.capability, call.output) },
    init: |config| configure("init", config),
    configure: |config| configure("configure", config),
    start: || phase("start"),
    health: || phase("health"),
    save: || phase("save").map(|()| COUNT.get()),
    restore: |count| phase("restore").map(|()| COUNT.set(count)),
    stop: || phase("stop"),
}
