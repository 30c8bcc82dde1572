// Six real programs, as their packages ship them. Most of those shorten the names of their exports, so the versions
// are pinned, and each program checks what it computed.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import type { Guest } from './guest.ts'

export interface Program {
  name: string
  bytes: Uint8Array
  /** Sets the program up, and returns some milliseconds of work that can be repeated. */
  prepare(guest: Guest): () => void
}

const shipped = (path: string): Buffer => readFileSync(new URL(`../../../node_modules/${path}`, import.meta.url))
const beside = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8')

/** Real Markdown, cut down to ASCII so that its length is its size. */
const TEXT = ['yaml', 'ajv', 'semver', 'msgpackr', 'undici']
  .map((name) => shipped(`${name}/README.md`).toString())
  .join('\n')
  .replace(/[^\n -~]/g, '')

function place(guest: Guest, malloc: string, data: string | number[]): number {
  return guest.write(guest.call(malloc, data.length * 4 + 1), data)
}

function quickjs(guest: Guest): () => void {
  const [start, malloc, newRuntime, newContext, evaluate, toNumber] = ['u', 'v', 'K', 'N', 'pa', 'Z']
  const source = beside('workload.js')
  guest.call(start)
  const context = guest.call(newContext, guest.call(newRuntime), 0)
  const args = [context, place(guest, malloc, source), source.length, place(guest, malloc, 'workload.js'), 0, 0]
  const expected = new Function(`return eval(${JSON.stringify(source)})`)()
  return () => assert.equal(guest.call(toNumber, context, guest.call(evaluate, ...args)), expected)
}

function sqlite(guest: Guest): () => void {
  const [start, malloc, open, execute, changes] = ['P', 'La', 'Ka', 'X', 'Fa']
  guest.call(start)
  const handle = place(guest, malloc, [0])
  assert.equal(guest.call(open, place(guest, malloc, ':memory:'), handle), 0)
  const database = guest.word(handle)
  const sql = place(guest, malloc, beside('workload.sql'))
  return () => {
    assert.equal(guest.call(execute, database, sql, 0, 0, 0), 0)
    assert.equal(guest.call(changes, database), 2000)
  }
}

function zstd(guest: Guest): () => void {
  const [start, malloc, compress, decompress] = ['g', 's', 'm', 'r']
  const { length } = TEXT
  guest.call(start)
  const [plain, packed] = [place(guest, malloc, TEXT), guest.call(malloc, length)]
  return () => {
    for (const level of [3, 7]) {
      const size = guest.call(compress, packed, length, plain, length, level)
      assert.equal(guest.call(decompress, plain, length, packed, size), length)
    }
  }
}

function md4c(guest: Guest): () => void {
  const [start, realloc, parse] = ['c', 'd', 'j']
  const [githubDialect, toHtml] = [0xb0c, 1]
  const text = TEXT.repeat(4)
  guest.call(start)
  const input = guest.write(guest.call(realloc, 0, text.length + 1), text)
  const output = guest.call(realloc, 0, 4)
  return () => assert.ok(guest.call(parse, input, text.length, githubDialect, toHtml, output, 0) > text.length)
}

function sha256(guest: Guest): () => void {
  const size = 16_000
  guest.write(guest.call('Hash_GetBuffer'), TEXT.slice(0, size))
  return () => {
    guest.call('Hash_Init', 256)
    for (let piece = 0; piece < 40; piece++) guest.call('Hash_Update', size)
  }
}

function oniguruma(guest: Guest): () => void {
  const [captureGroups, defaultSyntax] = [256, 284_768]
  // None of them matches before the last line, so each search reads the whole text.
  const patterns = ['[\\w.+-]+@[\\w-]+\\.invalid', '(?i)\\b(\\w+)\\s+\\1\\s+\\1!', '(\\d+|[a-f]{2,})(?:-\\w+)*~$']
  const text = `${TEXT.slice(0, 50_000)}\nsomeone@example.invalid`
  guest.call('__wasm_call_ctors')
  const lists = [patterns.map((pattern) => place(guest, 'omalloc', pattern)), patterns.map(({ length }) => length)]
  const [pointers, lengths] = lists.map((list) => place(guest, 'omalloc', list))
  const scanner = guest.call('createOnigScanner', pointers, lengths, patterns.length, captureGroups, defaultSyntax)
  const subject = place(guest, 'omalloc', text)
  return () => {
    // The scanner remembers its answers for the last subject's id.
    for (const id of [1, 2]) assert.ok(guest.call('findNextOnigScannerMatch', scanner, id, subject, text.length, 0, 0))
  }
}

export const PROGRAMS: Program[] = [
  {
    name: 'QuickJS, an interpreter',
    bytes: shipped('@jitl/quickjs-wasmfile-release-sync/dist/emscripten-module.wasm'),
    prepare: quickjs,
  },
  { name: 'SQLite, a database', bytes: shipped('sql.js/dist/sql-wasm.wasm'), prepare: sqlite },
  { name: 'zstd, a compressor', bytes: shipped('@bokuweb/zstd-wasm/dist/common/zstd.wasm'), prepare: zstd },
  { name: 'md4c, a parser', bytes: shipped('markdown-wasm/dist/markdown.wasm'), prepare: md4c },
  {
    name: 'SHA-256, a hash',
    bytes: Buffer.from(/AGFzbQ[^"]+/.exec(shipped('hash-wasm/dist/sha256.umd.min.js').toString())[0], 'base64'),
    prepare: sha256,
  },
  { name: 'Oniguruma, a regex engine', bytes: shipped('vscode-oniguruma/release/onig.wasm'), prepare: oniguruma },
]
