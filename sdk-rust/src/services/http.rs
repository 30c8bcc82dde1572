//! Requests to the hosts that are granted under `net:`.
//!
//! ```no_run
//! use mortise::{Value, http};
//!
//! let request = http::get("https://api.example.com/today").header("authorization", "Bearer {{secret:KEY}}");
//! let today: Value = request.send()?.json()?;
//! # mortise::Result::<()>::Ok(())
//! ```

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ByteBuf, Result, call};

/// A request that has not been sent yet.
#[derive(Debug, Clone, Serialize)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request {
    method: String,
    url: String,
    headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<ByteBuf>,
    stream: bool,
}

/// An answer, whatever its status.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Response<Body = ByteBuf> {
    /// Such as 200.
    pub status: u16,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// Where it came from, after any redirects.
    pub url: String,
    /// The bytes, or a [`Stream`] of them.
    #[serde(alias = "stream")]
    pub body: Body,
}

/// A body that arrives in pieces. Dropping it closes the connection.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Stream(Option<u64>);

/// Starts a request with any method.
pub fn request(method: &str, url: impl Into<String>) -> Request {
    Request { method: method.into(), url: url.into(), headers: BTreeMap::new(), body: None, stream: false }
}

/// Starts a GET.
pub fn get(url: impl Into<String>) -> Request {
    request("GET", url)
}

/// Starts a POST.
pub fn post(url: impl Into<String>) -> Request {
    request("POST", url)
}

impl Request {
    /// Sets a header. The host puts a secret in place of `{{secret:NAME}}`.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.into());
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = Some(ByteBuf::from(body));
        self
    }

    /// Sets the body to JSON, and says so in `content-type`.
    pub fn json(self, body: impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(&body)?))
    }

    /// Sends it, and waits for the whole body.
    pub fn send(self) -> Result<Response> {
        call("http.fetch", self)
    }

    /// Sends it, and waits only for the headers.
    pub fn stream(self) -> Result<Response<Stream>> {
        call("http.fetch", Self { stream: true, ..self })
    }
}

impl<Body> Response<Body> {
    /// Whether the status is from 200 to 299.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

impl Response {
    /// The body as text.
    pub fn text(&self) -> Result<&str> {
        Ok(std::str::from_utf8(&self.body)?)
    }

    /// The body, read as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}

impl Iterator for Stream {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let piece = call::<Option<ByteBuf>>("http.read", fields!(stream: self.0?)).transpose();
        if !matches!(piece, Some(Ok(_))) {
            self.0 = None;
        }
        piece.map(|piece| piece.map(ByteBuf::into_vec))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(stream) = self.0 {
            // It can only fail by being closed already.
            let _: Result = call("http.close", fields!(stream: stream));
        }
    }
}
