// The types of WASI 0.2, written as `signatureOf` writes them. A test holds them to the WIT that WASI publishes.
import { Fault } from '../../wire/fault.ts'
import { clip } from '../../wire/problem.ts'
import type { Plan } from '../component/plan.ts'
import { qualifiedName, signatureOf } from '../component/signature.ts'
import { wasiName } from './names.ts'

const HASH = 'record { lower: u64, upper: u64 }'
const PATH_FLAGS = 'flags { symlink-follow }'
const FILE_FLAGS = `flags { read, write, file-integrity-sync, data-integrity-sync, requested-write-sync,
  mutate-directory }`
const DATETIME = 'record { seconds: u64, nanoseconds: u32 }'
const FILE_TYPE = `enum { unknown, block-device, character-device, directory, fifo, symbolic-link, regular-file,
  socket }`
const NEW_TIME = `variant { no-change, now, timestamp(${DATETIME}) }`
const STAT = `record { type: ${FILE_TYPE}, link-count: u64, size: u64, data-access-timestamp:
  option<${DATETIME}>, data-modification-timestamp: option<${DATETIME}>, status-change-timestamp:
  option<${DATETIME}> }`
const SCHEME = 'variant { HTTP, HTTPS, other(string) }'
const METHOD = 'variant { get, head, post, put, delete, connect, options, trace, patch, other(string) }'
const HEADER_ERROR = 'variant { invalid-syntax, forbidden, immutable }'
const STREAM_ERROR = 'variant { last-operation-failed(own<error>), closed }'
const FILE_ERROR = `enum { access, would-block, already, bad-descriptor, busy, deadlock, quota, exist,
  file-too-large, illegal-byte-sequence, in-progress, interrupted, invalid, io, is-directory,
  loop, too-many-links, message-size, name-too-long, no-device, no-entry, no-lock,
  insufficient-memory, insufficient-space, not-directory, not-empty, not-recoverable,
  unsupported, no-tty, no-such-device, overflow, not-permitted, pipe, read-only, invalid-seek,
  text-file-busy, cross-device }`
const HTTP_ERROR = `variant { DNS-timeout, DNS-error(record { rcode: option<string>, info-code: option<u16> }),
  destination-not-found, destination-unavailable, destination-IP-prohibited,
  destination-IP-unroutable, connection-refused, connection-terminated, connection-timeout,
  connection-read-timeout, connection-write-timeout, connection-limit-reached,
  TLS-protocol-error, TLS-certificate-error, TLS-alert-received(record { alert-id: option<u8>,
  alert-message: option<string> }), HTTP-request-denied, HTTP-request-length-required,
  HTTP-request-body-size(option<u64>), HTTP-request-method-invalid, HTTP-request-URI-invalid,
  HTTP-request-URI-too-long, HTTP-request-header-section-size(option<u32>),
  HTTP-request-header-size(option<record { field-name: option<string>, field-size: option<u32>
  }>), HTTP-request-trailer-section-size(option<u32>), HTTP-request-trailer-size(record {
  field-name: option<string>, field-size: option<u32> }), HTTP-response-incomplete,
  HTTP-response-header-section-size(option<u32>), HTTP-response-header-size(record { field-name:
  option<string>, field-size: option<u32> }), HTTP-response-body-size(option<u64>),
  HTTP-response-trailer-section-size(option<u32>), HTTP-response-trailer-size(record {
  field-name: option<string>, field-size: option<u32> }),
  HTTP-response-transfer-coding(option<string>), HTTP-response-content-coding(option<string>),
  HTTP-response-timeout, HTTP-upgrade-failed, HTTP-protocol-error, loop-detected,
  configuration-error, internal-error(option<string>) }`

/** Each interface with a line for each function. A method's first parameter, `self`, is left out. */
export const INTERFACES: Record<string, string> = {
  'io/poll': `
    pollable.ready() -> bool
    pollable.block()
    poll(in: list<borrow<pollable>>) -> list<u32>`,
  'clocks/monotonic-clock': `
    now() -> u64
    resolution() -> u64
    subscribe-instant(when: u64) -> own<pollable>
    subscribe-duration(when: u64) -> own<pollable>`,
  'io/error': `error.to-debug-string() -> string`,
  'io/streams': `
    input-stream.read(len: u64) -> result<list<u8>, ${STREAM_ERROR}>
    input-stream.blocking-read(len: u64) -> result<list<u8>, ${STREAM_ERROR}>
    input-stream.skip(len: u64) -> result<u64, ${STREAM_ERROR}>
    input-stream.blocking-skip(len: u64) -> result<u64, ${STREAM_ERROR}>
    input-stream.subscribe() -> own<pollable>
    output-stream.check-write() -> result<u64, ${STREAM_ERROR}>
    output-stream.write(contents: list<u8>) -> result<_, ${STREAM_ERROR}>
    output-stream.blocking-write-and-flush(contents: list<u8>) -> result<_, ${STREAM_ERROR}>
    output-stream.flush() -> result<_, ${STREAM_ERROR}>
    output-stream.blocking-flush() -> result<_, ${STREAM_ERROR}>
    output-stream.subscribe() -> own<pollable>
    output-stream.write-zeroes(len: u64) -> result<_, ${STREAM_ERROR}>
    output-stream.blocking-write-zeroes-and-flush(len: u64) -> result<_, ${STREAM_ERROR}>
    output-stream.splice(src: borrow<input-stream>, len: u64) -> result<u64, ${STREAM_ERROR}>
    output-stream.blocking-splice(src: borrow<input-stream>, len: u64) -> result<u64, ${STREAM_ERROR}>`,
  'http/types': `
    [constructor]fields() -> own<fields>
    static fields.from-list(entries: list<tuple<string, list<u8>>>) -> result<own<fields>, ${HEADER_ERROR}>
    fields.get(name: string) -> list<list<u8>>
    fields.has(name: string) -> bool
    fields.set(name: string, value: list<list<u8>>) -> result<_, ${HEADER_ERROR}>
    fields.delete(name: string) -> result<_, ${HEADER_ERROR}>
    fields.append(name: string, value: list<u8>) -> result<_, ${HEADER_ERROR}>
    fields.entries() -> list<tuple<string, list<u8>>>
    fields.clone() -> own<fields>
    incoming-request.method() -> ${METHOD}
    incoming-request.path-with-query() -> option<string>
    incoming-request.scheme() -> option<${SCHEME}>
    incoming-request.authority() -> option<string>
    incoming-request.headers() -> own<fields>
    incoming-request.consume() -> result<own<incoming-body>, _>
    [constructor]outgoing-request(headers: own<fields>) -> own<outgoing-request>
    outgoing-request.body() -> result<own<outgoing-body>, _>
    outgoing-request.method() -> ${METHOD}
    outgoing-request.set-method(method: ${METHOD}) -> result<_, _>
    outgoing-request.path-with-query() -> option<string>
    outgoing-request.set-path-with-query(path-with-query: option<string>) -> result<_, _>
    outgoing-request.scheme() -> option<${SCHEME}>
    outgoing-request.set-scheme(scheme: option<${SCHEME}>) -> result<_, _>
    outgoing-request.authority() -> option<string>
    outgoing-request.set-authority(authority: option<string>) -> result<_, _>
    outgoing-request.headers() -> own<fields>
    [constructor]request-options() -> own<request-options>
    request-options.connect-timeout() -> option<u64>
    request-options.set-connect-timeout(duration: option<u64>) -> result<_, _>
    request-options.first-byte-timeout() -> option<u64>
    request-options.set-first-byte-timeout(duration: option<u64>) -> result<_, _>
    request-options.between-bytes-timeout() -> option<u64>
    request-options.set-between-bytes-timeout(duration: option<u64>) -> result<_, _>
    response-outparam.send-informational(status: u16, headers: own<fields>) -> result<_, ${HTTP_ERROR}>
    static response-outparam.set(param: own<response-outparam>, response: result<own<outgoing-response>, ${HTTP_ERROR}>)
    incoming-response.status() -> u16
    incoming-response.headers() -> own<fields>
    incoming-response.consume() -> result<own<incoming-body>, _>
    incoming-body.stream() -> result<own<input-stream>, _>
    static incoming-body.finish(this: own<incoming-body>) -> own<future-trailers>
    future-trailers.subscribe() -> own<pollable>
    future-trailers.get() -> option<result<result<option<own<fields>>, ${HTTP_ERROR}>, _>>
    [constructor]outgoing-response(headers: own<fields>) -> own<outgoing-response>
    outgoing-response.status-code() -> u16
    outgoing-response.set-status-code(status-code: u16) -> result<_, _>
    outgoing-response.headers() -> own<fields>
    outgoing-response.body() -> result<own<outgoing-body>, _>
    outgoing-body.write() -> result<own<output-stream>, _>
    static outgoing-body.finish(this: own<outgoing-body>, trailers: option<own<fields>>) -> result<_, ${HTTP_ERROR}>
    future-incoming-response.subscribe() -> own<pollable>
    future-incoming-response.get() -> option<result<result<own<incoming-response>, ${HTTP_ERROR}>, _>>
    http-error-code(err: borrow<error>) -> option<${HTTP_ERROR}>`,
  'http/outgoing-handler': `handle(request: own<outgoing-request>, options: option<own<request-options>>) -> result<own<future-incoming-response>, ${HTTP_ERROR}>`,
  'cli/environment': `
    get-environment() -> list<tuple<string, string>>
    get-arguments() -> list<string>
    initial-cwd() -> option<string>`,
  'cli/exit': `
    exit(status: result<_, _>)
    exit-with-code(status-code: u8)`,
  'cli/stdin': `get-stdin() -> own<input-stream>`,
  'cli/stdout': `get-stdout() -> own<output-stream>`,
  'cli/stderr': `get-stderr() -> own<output-stream>`,
  'cli/terminal-stdin': `get-terminal-stdin() -> option<own<terminal-input>>`,
  'cli/terminal-stdout': `get-terminal-stdout() -> option<own<terminal-output>>`,
  'cli/terminal-stderr': `get-terminal-stderr() -> option<own<terminal-output>>`,
  'clocks/wall-clock': `
    now() -> ${DATETIME}
    resolution() -> ${DATETIME}`,
  'filesystem/types': `
    descriptor.read-via-stream(offset: u64) -> result<own<input-stream>, ${FILE_ERROR}>
    descriptor.write-via-stream(offset: u64) -> result<own<output-stream>, ${FILE_ERROR}>
    descriptor.append-via-stream() -> result<own<output-stream>, ${FILE_ERROR}>
    descriptor.advise(offset: u64, length: u64, advice: enum { normal, sequential, random, will-need, dont-need, no-reuse }) -> result<_, ${FILE_ERROR}>
    descriptor.sync-data() -> result<_, ${FILE_ERROR}>
    descriptor.get-flags() -> result<${FILE_FLAGS}, ${FILE_ERROR}>
    descriptor.get-type() -> result<${FILE_TYPE}, ${FILE_ERROR}>
    descriptor.set-size(size: u64) -> result<_, ${FILE_ERROR}>
    descriptor.set-times(data-access-timestamp: ${NEW_TIME}, data-modification-timestamp: ${NEW_TIME}) -> result<_, ${FILE_ERROR}>
    descriptor.read(length: u64, offset: u64) -> result<tuple<list<u8>, bool>, ${FILE_ERROR}>
    descriptor.write(buffer: list<u8>, offset: u64) -> result<u64, ${FILE_ERROR}>
    descriptor.read-directory() -> result<own<directory-entry-stream>, ${FILE_ERROR}>
    descriptor.sync() -> result<_, ${FILE_ERROR}>
    descriptor.create-directory-at(path: string) -> result<_, ${FILE_ERROR}>
    descriptor.stat() -> result<${STAT}, ${FILE_ERROR}>
    descriptor.stat-at(path-flags: ${PATH_FLAGS}, path: string) -> result<${STAT}, ${FILE_ERROR}>
    descriptor.set-times-at(path-flags: ${PATH_FLAGS}, path: string, data-access-timestamp: ${NEW_TIME}, data-modification-timestamp: ${NEW_TIME}) -> result<_, ${FILE_ERROR}>
    descriptor.link-at(old-path-flags: ${PATH_FLAGS}, old-path: string, new-descriptor: borrow<descriptor>, new-path: string) -> result<_, ${FILE_ERROR}>
    descriptor.open-at(path-flags: ${PATH_FLAGS}, path: string, open-flags: flags { create, directory, exclusive, truncate }, flags: ${FILE_FLAGS}) -> result<own<descriptor>, ${FILE_ERROR}>
    descriptor.readlink-at(path: string) -> result<string, ${FILE_ERROR}>
    descriptor.remove-directory-at(path: string) -> result<_, ${FILE_ERROR}>
    descriptor.rename-at(old-path: string, new-descriptor: borrow<descriptor>, new-path: string) -> result<_, ${FILE_ERROR}>
    descriptor.symlink-at(old-path: string, new-path: string) -> result<_, ${FILE_ERROR}>
    descriptor.unlink-file-at(path: string) -> result<_, ${FILE_ERROR}>
    descriptor.is-same-object(other: borrow<descriptor>) -> bool
    descriptor.metadata-hash() -> result<${HASH}, ${FILE_ERROR}>
    descriptor.metadata-hash-at(path-flags: ${PATH_FLAGS}, path: string) -> result<${HASH}, ${FILE_ERROR}>
    directory-entry-stream.read-directory-entry() -> result<option<record { type: ${FILE_TYPE}, name: string }>, ${FILE_ERROR}>
    filesystem-error-code(err: borrow<error>) -> option<${FILE_ERROR}>`,
  'filesystem/preopens': `get-directories() -> list<tuple<own<descriptor>, string>>`,
  'random/random': `
    get-random-bytes(len: u64) -> list<u8>
    get-random-u64() -> u64`,
  'random/insecure': `
    get-insecure-random-bytes(len: u64) -> list<u8>
    get-insecure-random-u64() -> u64`,
  'random/insecure-seed': `insecure-seed() -> tuple<u64, u64>`,
}

/** The types of one interface's functions, by name. */
export function typesOf(lines: string): Map<string, string> {
  const types = lines.split(/\n {4}(?! )/).flatMap((line): [string, string][] => {
    const [, isStatic, name, rest] = /^(static )?([^(]+)\((.*)$/.exec(line.replace(/\s+/g, ' ')) ?? []
    if (!name) return []
    const isMethod = name.includes('.') && !isStatic
    const self = isMethod ? `self: borrow<${name.split('.')[0]}>${rest.startsWith(')') ? '' : ', '}` : ''
    return [[name, `func(${self}${rest}`]]
  })
  return new Map(types)
}

/**
 * Refuses a component that imports a function of WASI under another type. A component declares those types itself, so
 * it could otherwise pass values of its own making as the host's resources, or keep large results as handles.
 */
export function checkWasi(plan: Plan): void {
  const known = new Map(Object.entries(INTERFACES).map(([from, lines]) => [from, typesOf(lines)]))
  for (const func of plan.imports) {
    const [from, name] = wasiName(func.interface, func.name) ?? ['', '']
    const type = known.get(from)?.get(name)
    if (type === undefined || type === signatureOf(plan, func)) continue
    const what = clip(qualifiedName(func), 200)
    throw new Fault('invalid-plugin', `It imports ${what} with another type than WASI's. Build it against WASI 0.2.`)
  }
}
