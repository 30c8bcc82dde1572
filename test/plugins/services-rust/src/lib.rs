use std::time::Duration;

use mortise::kv::Operation::{Check, Delete, Set};
use mortise::{Date, Event, Fault, Result, Value, admin, clock, context, env, fs, http, job, kv, log, random, timer};

const MOMENT: Duration = Duration::from_millis(5);

fn basics((): ()) -> Result<Date> {
    log::warn("Plain");
    log::write(log::Level::Info, "With fields", Value::from_iter([("n", 1)]))?;
    mortise::progress("half")?;
    assert_eq!(mortise::config::<Value>()?["size"], 3.into());
    let call = mortise::call_context()?;
    assert_eq!((&*call.plugin, &*call.caller, call.values["user"].as_str()), ("services", "host", Some("Ada")));
    assert_ne!(random::bytes(16)?, random::bytes(16)?);
    assert_eq!(random::bytes(100_000)?.len(), 100_000);
    assert_ne!(random::u64()?, random::u64()?);
    clock::now()
}

fn timers((): ()) -> Result {
    let start = clock::monotonic()?;
    timer::sleep(MOMENT)?;
    assert!(clock::monotonic()? > start);
    timer::once("first", MOMENT * 20, "once")
}

fn ring(Event { topic, payload, .. }: Event<String>) -> Result {
    if topic == "timer.first" { timer::every("second", MOMENT * 20, "every") } else { timer::stop("second") }?;
    mortise::emit("services.rang", payload)
}

fn storage((): ()) -> Result {
    for (key, value) in [("n/a", 1), ("n/b", 2), ("other", 3)] {
        kv::set(key, value)?;
    }
    kv::delete("other")?;
    assert_eq!((kv::get("n/a")?, kv::get::<i32>("other")?), (Some(1), None));
    let page = kv::list::<i32>("n/", None, Some(1))?;
    assert_eq!((page.entries[0].value, page.more), (1, true));
    assert_eq!(kv::list::<i32>("n/", Some("n/a"), None)?.entries[0].key, "n/b");
    let swap = [Check { key: "n/a", value: 1.into() }, Set { key: "n/a", value: 5.into() }, Delete { key: "n/b" }];
    assert_eq!((kv::batch(&swap)?, kv::batch(&swap)?), (true, false));
    assert!(kv::batch(&[Check { key: "n/b", value: Value::Null }])?);
    Ok(())
}

fn files((): ()) -> Result {
    assert_eq!(fs::mounts()?, [fs::Mount { name: "data".into(), writable: true }]);
    fs::mkdir("data/box")?;
    fs::write("data/a", "hello")?;
    fs::append("data/a", " world")?;
    fs::write_at("data/a", 0, "J")?;
    assert_eq!((fs::read("data/a")?, fs::read_at("data/a", 6, 2)?), (b"Jello world".into(), b"wo".into()));
    fs::truncate("data/a", 4)?;
    fs::rename("data/a", "data/box/b")?;
    assert_eq!((&*fs::read_to_string("data/box/b")?, fs::stat("data/box/b")?.size), ("Jell", 4));
    assert_eq!(fs::list("data")?, [fs::Entry { name: "box".into(), kind: fs::Kind::Directory }]);
    assert!(fs::remove("data/box").is_err());
    fs::remove_all("data/box")?;
    assert_eq!(fs::list("data")?, []);
    Ok(())
}

/// The server answers with the request's body and content type.
fn requests(url: &str) -> Result {
    let response = http::post(url).json([1, 2])?.send()?;
    assert!(response.is_success());
    assert_eq!((&*response.headers["content-type"], response.text()?), ("application/json", "[1,2]"));
    assert_eq!(response.json::<Vec<u8>>()?, [1, 2]);
    let pieces: Result<Vec<_>> = http::post(url).body([7; 200_000]).stream()?.body.collect();
    assert_eq!(pieces?.concat(), [7; 200_000]);
    // Each is closed as it is dropped, or the host would run out of them.
    (0..40).try_for_each(|_| http::get(url).stream().map(drop))
}

fn jobs((): ()) -> Result {
    let (good, bad) = (job::defer(None)?, job::defer(Some(Duration::from_secs(60)))?);
    assert_eq!(job::get::<i32>(&good)?.state, job::State::Pending);
    job::complete(&good, 7)?;
    job::fail(&bad, &Fault::new("broken", "It broke."))?;
    assert_eq!((job::get(&good)?.value, job::get::<i32>(&bad)?.state), (Some(7), job::State::Failed));
    Ok(())
}

fn sections((): ()) -> Result {
    let empty = context::get::<String>("board")?;
    assert_eq!(empty.value, None);
    let version = context::set("board", "one", Some(empty.version))?;
    assert!(context::set("board", "two", Some(empty.version)).is_err());
    let last = context::history::<String>("board")?.pop().expect("one write");
    assert_eq!((last.version, &*last.writer, &*last.value), (version, "services", "one"));
    Ok(())
}

fn restart(other: &str) -> Result<Vec<String>> {
    admin::restart(other)?;
    Ok(admin::stats()?.into_iter().map(|stats| stats.name).collect())
}

mortise::plugin! {
    capabilities: {
        "services.admin" => restart,
        "services.basics" => basics,
        "services.context" => sections,
        "services.env" => |name| Ok((env::get(name)?, env::list()?)),
        "services.fs" => files,
        "services.http" => requests,
        "services.job" => jobs,
        "services.kv" => storage,
        "services.timer" => timers,
    },
    events: { "timer.*" => ring },
}
