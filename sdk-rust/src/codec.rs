//! Values to and from bytes. The SDK always answers in MessagePack, with structs as maps.

use std::borrow::Cow;
use std::cell::Cell;

use serde::{Deserialize, Serialize};

use crate::{Fault, Result, Value};

/// The most that the buffer keeps between calls, so that one large result does not hold on to the plugin's memory.
const KEPT_BYTES: usize = 256 * 1024;

thread_local! {
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// A value as MessagePack, on its way to the host. Dropping it hands its buffer, untouched, to the next one.
pub struct Encoded(pub(crate) Vec<u8>);

impl Drop for Encoded {
    #[inline]
    fn drop(&mut self) {
        BUFFER.set(std::mem::take(&mut self.0));
    }
}

#[inline]
pub fn trim_buffer() {
    let buffer = BUFFER.take();
    if buffer.capacity() <= KEPT_BYTES {
        BUFFER.set(buffer);
    }
}

#[inline]
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Encoded> {
    let mut encoded = Encoded(BUFFER.take());
    encoded.0.clear();
    // "Human-readable" makes such types as UUIDs and IP addresses strings, which is what a schema would call them.
    let mut serializer = rmp_serde::Serializer::new(&mut encoded.0).with_struct_map().with_human_readable();
    match value.serialize(&mut serializer) {
        Ok(()) => Ok(encoded),
        Err(error) => Err(Fault::new("encode", format!("Could not encode {}: {error}", std::any::type_name::<T>()))),
    }
}

/// A value from the host, not yet decoded.
pub struct Payload<'a>(Cow<'a, [u8]>);

impl<'a> Payload<'a> {
    #[inline]
    pub fn from_msgpack(bytes: &'a [u8]) -> Self {
        Self(Cow::Borrowed(bytes))
    }

    /// JSON is rewritten as MessagePack, so that a plugin's types are compiled for one format only.
    #[cold]
    pub fn from_json(text: &[u8]) -> Self {
        let value: Value = serde_json::from_slice(text).expect("the host sends well-formed JSON");
        Self(Cow::Owned(encode(&value).expect("a Value can always be encoded").0.clone()))
    }

    #[inline]
    pub fn decode<'de, T: Deserialize<'de>>(&'de self) -> Result<T> {
        T::deserialize(&mut rmp_serde::Deserializer::from_read_ref(&*self.0).with_human_readable()).map_err(|error| {
            Fault::new("decode", format!("The value does not fit {}: {error}", std::any::type_name::<T>()))
        })
    }
}
