use mortise::{Bytes, Result};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    data: &'a Bytes,
}

fn echo(message: Message) -> Result<Message> {
    Ok(message)
}

mortise::plugin! {
    capabilities: { "echo.echo" => echo },
}
