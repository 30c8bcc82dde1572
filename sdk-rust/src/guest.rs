//! What the host asks of a plugin, before its handlers' types are known.

use serde::{Deserialize, Serialize};

use crate::codec::{Encoded, Payload, encode};
use crate::{After, Before, Event, Fault, Result, Verdict};

/// What `plugin!` implements. A plugin that leaves something out answers it with nil.
#[doc(hidden)]
pub trait Guest {
    fn invoke(call: Call) -> Result<Encoded> {
        call.unknown()
    }

    fn on_event(_: Delivery) -> Result<Encoded> {
        nil()
    }
    fn before(_: Delivery) -> Result<Encoded> {
        nil()
    }
    fn after(_: Delivery) -> Result<Encoded> {
        nil()
    }

    fn init(config: Call) -> Result<Encoded> {
        Self::configure(config)
    }
    fn configure(_: Call) -> Result<Encoded> {
        nil()
    }
    fn restore(_: Call) -> Result<Encoded> {
        nil()
    }
    fn start(_: Call) -> Result<Encoded> {
        nil()
    }
    fn health(_: Call) -> Result<Encoded> {
        nil()
    }
    fn save(_: Call) -> Result<Encoded> {
        nil()
    }
    fn stop(_: Call) -> Result<Encoded> {
        nil()
    }

    fn lifecycle(phase: Call) -> Result<Encoded> {
        match phase.name {
            "init" => Self::init(phase),
            "configure" => Self::configure(phase),
            "restore" => Self::restore(phase),
            "start" => Self::start(phase),
            "health" => Self::health(phase),
            "save" => Self::save(phase),
            "stop" => Self::stop(phase),
            _ => nil(),
        }
    }

    fn deliver(delivery: Delivery) -> Result<Encoded> {
        match delivery.topic {
            "hook.before" => Self::before(delivery),
            "hook.after" => Self::after(delivery),
            _ => Self::on_event(delivery),
        }
    }
}

#[doc(hidden)]
pub fn nil() -> Result<Encoded> {
    encode(&())
}

/// Chooses the handler for a call. The generated `Capabilities` does, and so does any function of this shape.
pub trait Handlers {
    /// Answers the call.
    fn invoke(self, call: Call) -> Result<Encoded>;
}

impl<F: FnOnce(Call) -> Result<Encoded>> Handlers for F {
    fn invoke(self, call: Call) -> Result<Encoded> {
        self(call)
    }
}

/// A call whose input has not been decoded yet.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    name: &'a str,
    input: &'a Payload<'a>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(name: &'a str, input: &'a Payload<'a>) -> Self {
        Self { name, input }
    }

    /// The capability's id, as the manifest has it.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// Decodes the input, runs the handler and encodes its output. Both may borrow strings and bytes from the call.
    #[inline]
    pub fn serve<I: Deserialize<'a>, O: Serialize>(self, handler: impl FnOnce(I) -> Result<O>) -> Result<Encoded> {
        encode(&handler(self.input.decode()?)?)
    }

    #[doc(hidden)]
    pub fn serve_phase<O: Serialize>(self, handler: impl FnOnce() -> Result<O>) -> Result<Encoded> {
        encode(&handler()?)
    }

    /// The answer when there is no handler.
    #[cold]
    pub fn unknown(self) -> Result<Encoded> {
        Err(Fault::new(
            "not-implemented",
            format!("{} is in the manifest, but plugin! has no handler for it.", self.name),
        ))
    }
}

/// An event or a hook whose payload has not been decoded yet.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    topic: &'a str,
    payload: &'a Payload<'a>,
    meta: &'a Payload<'a>,
}

impl<'a> Delivery<'a> {
    pub(crate) fn new(topic: &'a str, payload: &'a Payload<'a>, meta: &'a Payload<'a>) -> Self {
        Self { topic, payload, meta }
    }

    pub fn is_event(self, pattern: &str) -> Result<bool> {
        Ok(matches(pattern, self.topic))
    }

    pub fn is_hook(self, pattern: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Hooked<'a> {
            capability: &'a str,
        }
        Ok(matches(pattern, self.payload.decode::<Hooked>()?.capability))
    }

    pub fn serve_event<P: Deserialize<'a>, R: Serialize>(
        self,
        handler: impl FnOnce(Event<P>) -> Result<R>,
    ) -> Result<Encoded> {
        encode(&handler(Event {
            topic: self.topic.into(),
            payload: self.payload.decode()?,
            meta: self.meta.decode()?,
        })?)
    }

    pub fn serve_before<I: Deserialize<'a>, T: Serialize>(
        self,
        handler: impl FnOnce(Before<I>) -> Result<Verdict<T>>,
    ) -> Result<Encoded> {
        handler(self.payload.decode()?)?.encode("input")
    }

    pub fn serve_after<I: Deserialize<'a>, O: Deserialize<'a>, T: Serialize>(
        self,
        handler: impl FnOnce(After<I, O>) -> Result<Verdict<T>>,
    ) -> Result<Encoded> {
        handler(self.payload.decode()?)?.encode("output")
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}
