//! Calls WASI 0.2 with no standard library in between, so that nothing is refused before the host sees it.

mod contract;

use std::fmt::Debug;
use std::mem::forget;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use wasip2::cli::stdout::get_stdout;
use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{DescriptorFlags, OpenFlags, PathFlags};
use wasip2::http::outgoing_handler::handle;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};
use wasip2::io::streams::StreamError;
use wasip2::sockets::{
    instance_network, ip_name_lookup, network::IpAddressFamily, tcp_create_socket, udp_create_socket,
};

#[derive(Deserialize, Default)]
#[serde(default)]
struct Fetch {
    authority: String,
    path: String,
    /// How many kibibytes to post.
    post: usize,
    /// What to do in place of finishing the request's body: `drop` or `forget`. Or `leak`, to keep the response open.
    fault: String,
}

fn told<T>(result: Result<T, impl Debug>) -> Result<T, String> {
    result.map_err(|error| format!("{error:?}"))
}

fn exchange(Fetch { authority, path, post, fault }: Fetch) -> Result<String, String> {
    let fields = [("X-Tag".into(), b"a".into()), ("x-tag".into(), b"b".into())];
    let request = OutgoingRequest::new(told(Fields::from_list(&fields))?);
    told(request.set_method(if post > 0 { &Method::Post } else { &Method::Get }))?;
    told(request.set_scheme(Some(&Scheme::Http)))?;
    request.set_authority(Some(&authority)).or(Err("bad authority"))?;
    request.set_path_with_query(Some(&path)).or(Err("bad path"))?;
    let body = told(request.body())?;
    let future = told(handle(request, None))?;
    let stream = told(body.write())?;
    let _ = (0..post).try_for_each(|_| stream.blocking_write_and_flush(&[b'x'; 1024]));
    drop(stream);
    match fault.as_str() {
        "drop" => drop(body),
        "forget" => forget(body),
        _ => told(OutgoingBody::finish(body, None))?,
    }
    future.subscribe().block();
    let response = told(told(future.get().ok_or("not ready")?)?)?;
    let body = told(response.consume())?;
    if fault == "leak" {
        forget(body);
        return Ok(response.status().to_string());
    }
    let (stream, mut bytes) = (told(body.stream())?, Vec::new());
    loop {
        match stream.blocking_read(1000) {
            Err(StreamError::Closed) => break,
            piece => bytes.extend(told(piece)?),
        }
    }
    let tag = response.headers().get("X-Reply").concat();
    Ok(format!("{} {} {}", response.status(), String::from_utf8_lossy(&tag), String::from_utf8_lossy(&bytes)))
}

fn header((name, value): (String, String)) -> String {
    format!("{:?}", Fields::new().append(&name, value.as_bytes()))
}

/// Makes `count` of something, and drops each only if `tidy`.
fn hoard((what, count, tidy): (String, u32, bool)) -> u32 {
    let large = [("a".into(), vec![b'x'; 60_000])];
    for _ in 0..count {
        let made: Box<dyn Debug> =
            if what == "headers" { Box::new(Fields::from_list(&large)) } else { Box::new(get_stdout()) };
        if !tidy {
            forget(made);
        }
    }
    count
}

/// Opens a path under the first mount.
fn open(path: String) -> String {
    let (mount, _) = &get_directories()[0];
    let opened = mount.open_at(PathFlags::SYMLINK_FOLLOW, &path, OpenFlags::empty(), DescriptorFlags::READ);
    match opened.and_then(|file| file.read(100, 0)) {
        Ok((bytes, _)) => String::from_utf8_lossy(&bytes).into(),
        Err(code) => code.name().into(),
    }
}

fn socket() -> [Option<&'static str>; 3] {
    let errors = [
        tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).err(),
        udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4).err(),
        ip_name_lookup::resolve_addresses(&instance_network::instance_network(), "localhost").err(),
    ];
    errors.map(|error| error.map(|code| code.name()))
}

fn run(capability: &[u8], input: &[u8]) -> Value {
    fn parse<T: DeserializeOwned>(input: &[u8]) -> T {
        serde_json::from_slice(input).expect("the input fits")
    }
    match capability {
        b"wasi.fetch" => json!(exchange(parse(input)).unwrap_or_else(|error| error)),
        b"wasi.header" => json!(header(parse(input))),
        b"wasi.hoard" => json!(hoard(parse(input))),
        b"wasi.open" => json!(open(parse(input))),
        _ => json!(socket()),
    }
}
