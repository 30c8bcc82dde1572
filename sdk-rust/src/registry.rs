//! Calls to other plugins and to the host's services.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::abi::outgoing;
use crate::codec::encode;

/// Calls a capability that the manifest lists under `uses`, and waits for its result.
///
/// ```no_run
/// # use mortise::Value;
/// let html: String = mortise::call("markdown.render", Value::from_iter([("text", "# Hi")]))?;
/// # mortise::Result::<()>::Ok(())
/// ```
pub fn call<O: DeserializeOwned>(capability: &str, input: impl Serialize) -> Result<O> {
    outgoing::call(capability, encode(&input)?, |output| output.decode())
}

/// A call that has begun. One that is still open when the handler returns is cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ticket(u32);

impl Ticket {
    /// Gives up on the call, so that [`next`] never reports it.
    pub fn cancel(self) {
        outgoing::cancel(self.0);
    }
}

/// Starts a call without waiting for it.
///
/// ```no_run
/// let near = mortise::begin("mirror.near", "index.html")?;
/// let far = mortise::begin("mirror.far", "index.html")?;
/// if let Some((first, page)) = mortise::next::<String>() {
///     if first == near { far.cancel() } else { near.cancel() }
/// }
/// # mortise::Result::<()>::Ok(())
/// ```
pub fn begin(capability: &str, input: impl Serialize) -> Result<Ticket> {
    outgoing::begin(capability, encode(&input)?).map(Ticket)
}

/// Waits for whichever begun call ends next. It is `None` when none is open.
pub fn next<O: DeserializeOwned>() -> Option<(Ticket, Result<O>)> {
    outgoing::next(|output| output.decode()).map(|(ticket, result)| (Ticket(ticket), result))
}
