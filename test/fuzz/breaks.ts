// Holes that are made on purpose, each in a copy of the build, to show that the fuzzer would find one like it.
// None changes where a path or a URL comes from, so the guests still name only the fuzzer's own folders and servers.
import { execFile } from 'node:child_process'
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { IsolationReport } from '../../host/fuzz/isolation/fuzz-isolation.ts'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** `sign` is what the fuzzer must say, so that some other failure cannot pass for finding the break. */
export type Break = [name: string, code: RegExp, instead: string, sign: RegExp]

export const BREAKS: Break[] = [
  ['no charge at a loop head', /(startsLoop) = block\.label\.checks = true/, '$1 = true', /instructions for|not ended/],
  ['plain instructions are free', /(opcode !== Op\.memoryGrow\) \{\s+)current\.price\+\+/, '$1', /instructions for/],
  [
    'a fill with the wrong byte',
    /(?<=function meter\(source\) \{)/,
    // `(global.get 0) (i32.const N) memory.fill` gets a constant in place of the global.
    `source = Uint8Array.from(source, (byte, at) =>
      byte === 0x23 && source[at + 2] === 0x41 && source[at + 4] === 0xfc && source[at + 5] === 11 ? 0x41 : byte);`,
    /changed what is in a memory/,
  ],
  ['no check on table.grow', /this\.#fits\(count \* bytesEach\)/, 'ofTable || $&', /table\.grow .* passed the limit/],
  ['no check on memory.grow', /this\.#fits\(count \* bytesEach\)/, '!ofTable || $&', /passed the limit|past its limit/],
  ['a snapshot without globals', /this\.#loadGlobals\(globals\);/, '', /global\.set .* not undone|per-call/],
  ['a snapshot blind to tables', /this\.#revision\+\+/, '', /is not undone/],
  ['a deadline ignored', /if \(!call\.live\(time\)\) return false;/, 'return true;', /not ended|does not come/],
  ['grants not checked', / && this\.#gives\(permission\)/, '', /canary|not granted|its grant|may not write/],
  ["a capability's grant not checked", /call\.from\?\.require\(`use:.*/, '', /canary|not granted|neighbour/],
  ["a topic's grant not checked", /\w+\.allows\(`listen:\$\{topic\}`\)/, 'true', /The guest heard/],
  ["a variable's grant not checked", /\[`env:\$\{name\}`\]/, '[]', /env\.get showed the guest a canary/],
  ["a hook's grant not checked", /\w+\.allows\(`hook:\$\{id\}`\)/, 'true', /The guest heard hook/],
  ['any topic emitted', /this\.#release\.require\(`emit:.*/, '', /The guest emitted/],
  ['any section of the context written', /\[`context:write:\$\{\w+\}`\]/, '[]', /section of the context/],
  ['admin open to all', /\["admin:(read|restart)"\]/, '[]', /answered without its grant/],
  ['one kv space for all', /`\$\{this\.#kind\}\.\$\{name\}`/, 'this.#kind', /kv\.\w+ showed|neighbour's key/],
  [
    'a symlink followed',
    /if \(!isWithin\(root, (\w+)\)\) throw place\.refuse/,
    'if (false) throw place.refuse',
    /canary|may not write/,
  ],
  ['.env not hidden', /HIDDEN_NAME\.test\(name\)/, 'false', /canary|may not write/],
  ['.git not read-only', /isFrozen\?\.\(\w+\)/, 'false', /may not write/],
  // On loopback the check of addresses would stop it too, so both go.
  [
    'a redirect not checked',
    /call\.from\.require\(`net:.*|(?<== )objection\(address.*/,
    'undefined;',
    /A server that was not granted/,
  ],
  ['a secret sent to any host', /from\.require\(need, this\.#call\);/, '', /A secret went to a server|canary/],
  ['a secret not redacted', /secrets\.redactor\(\)/, 'undefined', /http\.\w+ showed the guest a canary/],
  [
    '__proto__ taken for the prototype',
    /Object\.fromEntries\((Array\.from\(value, finishEntry\))\)/,
    '$1.reduce((all, [key, item]) => Object.assign(all, { [key]: item }), {})',
    /came back as|is not a valid value/,
  ],
]

/** The files of the build that a break changes, each with its new text. */
export function changesOf([name, code, instead]: Break): [file: string, text: string][] {
  const files = readdirSync(join(ROOT, 'dist/chunks')).filter((file) => file.endsWith('.js'))
  const changes = files.flatMap((file): [string, string][] => {
    const text = readFileSync(join(ROOT, 'dist/chunks', file), 'utf8')
    return code.test(text) ? [[join('dist/chunks', file), text.replace(new RegExp(code, 'g'), instead)]] : []
  })
  if (changes.length === 0) throw new Error(`The build no longer has the code for "${name}": ${code}`)
  return changes
}

/** What `mortise fuzz --isolation` reports in a copy of the build with these changes. */
export async function fuzzCopy(changes: [string, string][], flags: string[]): Promise<IsolationReport> {
  const copy = mkdtempSync(join(tmpdir(), 'mortise-broken-'))
  try {
    for (const part of ['dist', 'wit', 'package.json']) cpSync(join(ROOT, part), join(copy, part), { recursive: true })
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'))
    for (const [file, text] of changes) writeFileSync(join(copy, file), text)
    const args = ['dist/host/cli/main.js', 'fuzz', '--isolation', '--json', ...flags]
    const stdout = await new Promise<string>((resolve, reject) =>
      execFile(process.execPath, args, { cwd: copy }, (error, text) => (text ? resolve(text) : reject(error))),
    )
    return JSON.parse(stdout)
  } finally {
    rmSync(copy, { recursive: true, force: true })
  }
}
