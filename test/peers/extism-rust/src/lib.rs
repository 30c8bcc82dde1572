//! Uses every function of Extism's host through its own PDK. test/peers/extism-go has the same exports.

use extism_pdk::*;

#[host_fn]
extern "ExtismHost" {
    fn shout(text: String) -> String;
}

#[link(wasm_import_module = "math")]
unsafe extern "C" {
    fn scale(count: i32, by: f64) -> f64;
}

// The PDK has no binding for these two.
#[link(wasm_import_module = "extism:host/env")]
unsafe extern "C" {
    fn input_offset() -> u64;
    fn error_get() -> u64;
}

#[plugin_fn]
pub fn echo(input: Vec<u8>) -> FnResult<Vec<u8>> {
    Ok(input)
}

#[plugin_fn]
pub fn setting(key: String) -> FnResult<String> {
    Ok(config::get(key)?.unwrap_or_else(|| "unset".into()))
}

/// Adds the input to a variable, and gives all of it. With no input, it removes the variable.
#[plugin_fn]
pub fn append(text: String) -> FnResult<String> {
    if text.is_empty() {
        var::remove("kept")?;
    } else {
        var::set("kept", var::get::<String>("kept")?.unwrap_or_default() + &text)?;
    }
    Ok(var::get("kept")?.unwrap_or_else(|| "unset".into()))
}

#[plugin_fn]
pub fn logs(text: String) -> FnResult<()> {
    trace!("trace {text}");
    debug!("debug {text}");
    info!("info {text}");
    warn!("warn {text}");
    error!("error {text}");
    Ok(())
}

#[plugin_fn]
pub fn fail(text: String) -> FnResult<()> {
    Err(Error::msg(text).into())
}

#[plugin_fn]
pub fn crash() -> FnResult<()> {
    panic!()
}

#[plugin_fn]
pub fn fetch(url: String) -> FnResult<String> {
    let request = HttpRequest::new(url).with_method("POST").with_header("x-from", "plugin");
    let response = http::request(&request, Some("ping"))?;
    let body = String::from_utf8(response.body())?;
    Ok(format!("{} {} {body}", response.status_code(), response.header("x-answer").unwrap_or("none")))
}

#[plugin_fn]
pub fn custom(text: String) -> FnResult<String> {
    let (loud, scaled) = unsafe { (shout(text)?, scale(3, 1.5)) };
    Ok(format!("{loud} {scaled}"))
}

/// What the host says of its blocks: the input's, a new one's, a freed one's, and the error.
#[plugin_fn]
pub fn blocks() -> FnResult<String> {
    unsafe {
        let input = extism::length(input_offset());
        let block = extism::alloc(11);
        let made = (extism::length(block), extism::length_unsafe(block), extism::load_u64(block));
        extism::store_u8(block + 10, 7);
        let last = extism::load_u8(block + 10);
        extism::free(block);
        Ok(format!("{input} {} {} {} {last} {} {}", made.0, made.1, made.2, extism::length(block), error_get()))
    }
}
