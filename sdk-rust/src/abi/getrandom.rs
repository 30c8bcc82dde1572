//! The `custom` backend of the getrandom crate, which `mortise build` selects along with this feature.

#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(destination: *mut u8, length: usize) -> Result<(), getrandom::Error> {
    let bytes = crate::random::bytes(length).ok().filter(|bytes| bytes.len() == length);
    let bytes = bytes.ok_or(getrandom::Error::UNEXPECTED)?;
    // SAFETY: getrandom lends `length` bytes at `destination`.
    unsafe { destination.copy_from_nonoverlapping(bytes.as_ptr(), length) };
    Ok(())
}
