//! Files in mounts. A path starts with the mount's name. Needs `fs:read:MOUNT`, `fs:write:MOUNT`, `data` or `tmp`.
//!
//! ```no_run
//! mortise::fs::append("data/journal.txt", "Started\n")?;
//! let journal = mortise::fs::read_to_string("data/journal.txt")?;
//! # mortise::Result::<()>::Ok(())
//! ```

use serde::Deserialize;

use crate::{ByteBuf, Bytes, Result, call};

/// A folder that this plugin may reach.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Mount {
    /// The first part of each path in it.
    pub name: String,
    /// Whether it may be written to.
    pub writable: bool,
}

/// What a path leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Directory,
    /// Anything else.
    Other,
}

/// One thing in a folder.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Entry {
    /// Its name, without the folder's.
    pub name: String,
    /// What it is.
    #[serde(rename = "type")]
    pub kind: Kind,
}

/// What [`stat`] finds.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Stat {
    /// What it is.
    #[serde(rename = "type")]
    pub kind: Kind,
    /// In bytes.
    pub size: u64,
    /// In milliseconds since 1970.
    pub modified: f64,
}

/// The mounts that this plugin may reach.
pub fn mounts() -> Result<Vec<Mount>> {
    call("fs.mounts", ())
}

/// A whole file.
pub fn read(path: &str) -> Result<Vec<u8>> {
    call("fs.read", fields!(path: path)).map(ByteBuf::into_vec)
}

/// Up to `length` bytes of a file.
pub fn read_at(path: &str, offset: u64, length: u64) -> Result<Vec<u8>> {
    call("fs.read", fields!(path: path, offset: offset, length: length)).map(ByteBuf::into_vec)
}

/// A whole file, as text.
pub fn read_to_string(path: &str) -> Result<String> {
    call("fs.read", fields!(path: path, encoding: "utf8"))
}

/// Creates or replaces a file.
pub fn write(path: &str, data: impl AsRef<[u8]>) -> Result {
    call("fs.write", fields!(path: path, data: Bytes::new(data.as_ref())))
}

/// Overwrites part of a file.
pub fn write_at(path: &str, offset: u64, data: impl AsRef<[u8]>) -> Result {
    call("fs.write", fields!(path: path, data: Bytes::new(data.as_ref()), offset: offset))
}

/// Adds to the end of a file.
pub fn append(path: &str, data: impl AsRef<[u8]>) -> Result {
    call("fs.write", fields!(path: path, data: Bytes::new(data.as_ref()), append: true))
}

/// What is in a folder.
pub fn list(path: &str) -> Result<Vec<Entry>> {
    call("fs.list", fields!(path: path))
}

/// The kind, size and age of what is at a path.
pub fn stat(path: &str) -> Result<Stat> {
    call("fs.stat", fields!(path: path))
}

/// Creates a folder.
pub fn mkdir(path: &str) -> Result {
    call("fs.mkdir", fields!(path: path))
}

/// Sets a file's size.
pub fn truncate(path: &str, size: u64) -> Result {
    call("fs.truncate", fields!(path: path, size: size))
}

/// Moves a file or a folder.
pub fn rename(from: &str, to: &str) -> Result {
    call("fs.rename", fields!(from: from, to: to))
}

/// Removes a file or an empty folder.
pub fn remove(path: &str) -> Result {
    call("fs.remove", fields!(path: path))
}

/// Removes a folder with all that is in it.
pub fn remove_all(path: &str) -> Result {
    call("fs.remove", fields!(path: path, recursive: true))
}
