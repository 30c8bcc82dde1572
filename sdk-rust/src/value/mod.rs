mod wire;

use std::ops::Index;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::codec::{Payload, encode};
use crate::{ByteBuf, Date, Result};

/// Any value that can cross to or from the host. Unlike JSON, it keeps bytes, dates and 64-bit integers.
///
/// ```
/// use mortise::Value;
///
/// let user = Value::from_iter([("name", Value::from("Ada")), ("id", u64::MAX.into())]);
/// assert_eq!(user["name"].as_str(), Some("Ada"));
/// assert_eq!(user["id"].to::<u64>(), Ok(u64::MAX));
/// assert_eq!(user["no"]["such"], Value::Null);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    /// Null.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// An integer above `i64::MAX`. Any other is an `Int`.
    Uint(u64),
    /// A number. JavaScript sends a whole one as an `Int`, so read numbers with [`Value::as_f64`].
    Float(f64),
    /// Text.
    String(String),
    /// A `Uint8Array` in JavaScript.
    Bytes(Vec<u8>),
    /// A moment in time.
    Date(Date),
    /// A list.
    Array(Vec<Value>),
    /// An object, with its entries in order.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// Anything that serde can write, as a value.
    pub fn of(source: &(impl Serialize + ?Sized)) -> Result<Self> {
        Payload::from_msgpack(&encode(source)?.0).decode()
    }

    /// This value, as a type of your own.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T> {
        Payload::from_msgpack(&encode(self)?.0).decode()
    }

    /// The entry under a key, if this is a map that has one. It searches from the start.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The boolean, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// The integer, if it is one that fits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// The nearest float, if it is any kind of number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Uint(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(value) = self { Some(value) } else { None }
    }

    /// The items, if it is an array.
    pub fn as_array(&self) -> Option<&[Value]> {
        if let Self::Array(value) = self { Some(value) } else { None }
    }
}

/// As [`Value::get`], with null for what is not there.
impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Self::Null)
    }
}

macro_rules! value_from {
    ($($source:ty => $case:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$case(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => String, String => String);
value_from!(&[u8] => Bytes, Date => Date, Vec<Value> => Array);

impl From<u64> for Value {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or(Self::Uint(value), Self::Int)
    }
}

impl From<ByteBuf> for Value {
    fn from(value: ByteBuf) -> Self {
        Self::Bytes(value.into_vec())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

/// Collects a map.
impl<K: Into<String>, V: Into<Value>> FromIterator<(K, V)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}
