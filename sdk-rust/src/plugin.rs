/// Makes the crate a plugin. Every entry is optional, and they may come in any order.
///
/// | Entry | Handler |
/// | --- | --- |
/// | `capabilities` | the generated `Capabilities { .. }`, or `{ "id" => fn(Input) -> Result<Output> }` |
/// | `events` | `{ "pattern" => fn(Event<Payload>) -> Result<Reply> }` |
/// | `before` | `{ "pattern" => fn(Before<Input>) -> Result<Verdict<Input>> }` |
/// | `after` | `{ "pattern" => fn(After<Input, Output>) -> Result<Verdict<Output>> }` |
/// | `configure` | `fn(Config) -> Result`, with the first configuration and each later one. A fault rejects it |
/// | `init` | `fn(Config) -> Result`, which takes the first configuration in place of `configure` |
/// | `start`, `health`, `stop` | `fn() -> Result` |
/// | `save`, `restore` | `fn() -> Result<State>` and `fn(State) -> Result`, which hand state over at a swap |
///
/// The first pattern that matches is used.
///
/// ```
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
///
/// use mortise::{Event, Result};
///
/// static FINISHED: AtomicU64 = AtomicU64::new(0);
///
/// fn count(_: Event) -> Result {
///     FINISHED.fetch_add(1, Relaxed);
///     Ok(())
/// }
///
/// mortise::plugin! {
///     capabilities: { "tally.get" => |()| Ok(FINISHED.load(Relaxed)) },
///     events: { "task.*" => count },
///     save: || Ok(FINISHED.load(Relaxed)),
///     restore: |saved| Ok(FINISHED.store(saved, Relaxed)),
/// }
/// ```
#[macro_export]
macro_rules! plugin {
    ($($entries:tt)*) => {
        const _: () = {
            use $crate::__private as __mortise;

            struct __Plugin;

            impl __mortise::Guest for __Plugin {
                $crate::__entries! { $($entries)* }
            }

            #[cfg_attr(target_arch = "wasm32", unsafe(export_name = "mortise:plugin/guest@0.1.0#lifecycle"))]
            #[allow(dead_code)]
            unsafe extern "C" fn __lifecycle(
                phase: *const u8, phase_len: usize,
                case: u32, input: *const u8, len: usize,
            ) -> __mortise::Returned {
                let input = __mortise::value(case, input, len);
                unsafe { __mortise::lifecycle::<__Plugin>(__mortise::name(phase, phase_len), input) }
            }

            #[cfg_attr(target_arch = "wasm32", unsafe(export_name = "mortise:plugin/guest@0.1.0#invoke"))]
            #[allow(dead_code)]
            unsafe extern "C" fn __invoke(
                id: *const u8, id_len: usize,
                case: u32, input: *const u8, len: usize,
            ) -> __mortise::Returned {
                let input = __mortise::value(case, input, len);
                unsafe { __mortise::invoke::<__Plugin>(__mortise::name(id, id_len), input) }
            }

            #[cfg_attr(target_arch = "wasm32", unsafe(export_name = "mortise:plugin/guest@0.1.0#on-event"))]
            #[allow(dead_code)]
            unsafe extern "C" fn __on_event(
                topic: *const u8, topic_len: usize,
                case: u32, payload: *const u8, len: usize,
                meta_case: u32, meta: *const u8, meta_len: usize,
            ) -> __mortise::Returned {
                let (payload, meta) = (__mortise::value(case, payload, len), __mortise::value(meta_case, meta, meta_len));
                unsafe { __mortise::on_event::<__Plugin>(__mortise::name(topic, topic_len), payload, meta) }
            }

            #[cfg_attr(target_arch = "wasm32", unsafe(export_name = "cabi_realloc"))]
            #[allow(dead_code)]
            unsafe extern "C" fn __realloc(old: *mut u8, old_size: usize, _align: usize, size: usize) -> *mut u8 {
                unsafe { __mortise::realloc(old, old_size, size) }
            }
        };
    };
}

/// Takes the entries one at a time, since a table of patterns is not an expression.
#[doc(hidden)]
#[macro_export]
macro_rules! __entries {
    () => {};
    ($key:ident: { $($pattern:literal => $handler:expr),* $(,)? } $(, $($rest:tt)*)?) => {
        $crate::__entry! { $key, [$($pattern => $handler),*] }
        $crate::__entries! { $($($rest)*)? }
    };
    ($key:ident: $handler:expr $(, $($rest:tt)*)?) => {
        $crate::__entry! { $key, $handler }
        $crate::__entries! { $($($rest)*)? }
    };
}

/// One entry, as a method of `Guest`.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    (capabilities, [$($id:literal => $handler:expr),*]) => {
        $crate::__entry!(@call invoke, |call| {
            // `mortise build` holds this list to the manifest.
            const IDS: &str = concat!($($id, " "),*);
            #[cfg_attr(target_arch = "wasm32", unsafe(link_section = "mortise.handlers"))]
            #[allow(dead_code)]
            static HANDLERS: [u8; IDS.len()] = *IDS.as_bytes().first_chunk().unwrap();

            match call.name() {
                $($id => call.serve($handler),)*
                _ => call.unknown(),
            }
        });
    };
    (capabilities, $handlers:expr) => { $crate::__entry!(@call invoke, |call| $crate::Handlers::invoke($handlers, call)); };

    (events, [$($table:tt)*]) => { $crate::__entry!(@delivery on_event, is_event, serve_event, $($table)*); };
    (before, [$($table:tt)*]) => { $crate::__entry!(@delivery before, is_hook, serve_before, $($table)*); };
    (after, [$($table:tt)*]) => { $crate::__entry!(@delivery after, is_hook, serve_after, $($table)*); };

    (init, $handler:expr) => { $crate::__entry!(@call init, |call| call.serve::<_, ()>($handler)); };
    (configure, $handler:expr) => { $crate::__entry!(@call configure, |call| call.serve::<_, ()>($handler)); };
    (restore, $handler:expr) => { $crate::__entry!(@call restore, |call| call.serve::<_, ()>($handler)); };
    (start, $handler:expr) => { $crate::__entry!(@call start, |call| call.serve_phase::<()>($handler)); };
    (health, $handler:expr) => { $crate::__entry!(@call health, |call| call.serve_phase::<()>($handler)); };
    (stop, $handler:expr) => { $crate::__entry!(@call stop, |call| call.serve_phase::<()>($handler)); };
    (save, $handler:expr) => { $crate::__entry!(@call save, |call| call.serve_phase($handler)); };

    (@call $method:ident, |$call:ident| $body:expr) => {
        #[inline]
        fn $method($call: $crate::Call) -> $crate::Result<$crate::Encoded> {
            $body
        }
    };
    (@delivery $method:ident, $matches:ident, $serve:ident, $($pattern:literal => $handler:expr),*) => {
        fn $method(delivery: $crate::__private::Delivery) -> $crate::Result<$crate::Encoded> {
            $(if delivery.$matches($pattern)? {
                return delivery.$serve($handler);
            })*
            $crate::__private::nil()
        }
    };

    ($key:ident, $($value:tt)*) => {
        compile_error!(concat!(
            "plugin! cannot use this `", stringify!($key), "`. It takes capabilities; events, before and after, each as ",
            "{ \"pattern\" => handler }; and init, configure, start, health, save, restore and stop, each a function."
        ));
    };
}
