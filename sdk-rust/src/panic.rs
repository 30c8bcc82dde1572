//! A panic is a trap, which carries no words. So they are sent ahead of it.

use crate::log;

pub fn report_to_host() {
    std::panic::set_hook(Box::new(|panic| {
        let payload = panic.payload();
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        log::fatal(&format!("{}{place}", message.unwrap_or("panicked")));
    }));
}
