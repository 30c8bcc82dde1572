mod text;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};

/// MessagePack's extension type for timestamps.
const TIMESTAMP: i8 = -1;
const NANOS_PER_MILLI: u32 = 1_000_000;

/// A moment in time: a `Date` in JavaScript, and `format: date-time` in a schema. It is read from text too.
///
/// ```
/// let date = mortise::Date::from_millis(-1);
/// assert_eq!((date.seconds, date.nanos, date.millis()), (-1, 999_000_000, -1));
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    /// Whole seconds since 1970-01-01T00:00:00Z.
    pub seconds: i64,
    /// Nanoseconds after that second. JavaScript keeps only the milliseconds.
    pub nanos: u32,
}

impl Date {
    /// From milliseconds since 1970.
    pub fn from_millis(millis: i64) -> Self {
        Self { seconds: millis.div_euclid(1000), nanos: millis.rem_euclid(1000) as u32 * NANOS_PER_MILLI }
    }

    /// Milliseconds since 1970.
    pub fn millis(self) -> i64 {
        self.seconds.saturating_mul(1000).saturating_add((self.nanos / NANOS_PER_MILLI).into())
    }

    /// Reads the inside of an extension, which is how rmp-serde presents one.
    pub(crate) fn from_extension<'de, D: Deserializer<'de>>(extension: D) -> Result<Self, D::Error> {
        let (kind, data) = <(i8, ByteBuf)>::deserialize(extension)?;
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        match (kind, data.len()) {
            (TIMESTAMP, 4 | 8) => {
                Ok(Self { seconds: (word(&data) % (1 << 34)) as i64, nanos: (word(&data) >> 34) as u32 })
            }
            (TIMESTAMP, 12) => Ok(Self { seconds: word(&data[4..]) as i64, nanos: word(&data[..4]) as u32 }),
            _ => Err(D::Error::custom(format_args!("MessagePack extension {kind} is not a timestamp"))),
        }
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&self.nanos.to_be_bytes());
        bytes[4..].copy_from_slice(&self.seconds.to_be_bytes());
        let extension = (TIMESTAMP, Bytes::new(&bytes));
        serializer.serialize_newtype_struct(rmp_serde::MSGPACK_EXT_STRUCT_NAME, &extension)
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match crate::Value::deserialize(deserializer)? {
            crate::Value::Date(date) => Ok(date),
            crate::Value::String(text) => text.parse().map_err(|fault: crate::Fault| D::Error::custom(&fault.message)),
            _ => Err(D::Error::custom("expected a date")),
        }
    }
}
