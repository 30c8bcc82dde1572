import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from '../support/host.ts'

const PAGES = readdirSync(join(ROOT, 'docs'))
  .filter((file) => file.endsWith('.md'))
  .map((file) => `docs/${file}`)
const read = (page) => readFileSync(join(ROOT, page), 'utf8')
const manual = ['README.md', ...PAGES].map(read).join('\n')
const flagsIn = (text) => new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))

/** The flags that the manual gives to npm, nats-server, esbuild, cargo and node. */
const FOREIGN = flagsIn(
  '--save-dev --ignore-scripts --jetstream --addr --bundle --format --conditions --loader --open --cfg --import',
)

/** What `--help` prints, for the command and each one below it. */
function helps(...words) {
  const help = execFileSync(process.execPath, [join(ROOT, 'dist/host/cli/main.js'), ...words, '--help'], {
    encoding: 'utf8',
  })
  const below = help.split('\nCommands:\n')[1]?.match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? []
  return [{ command: ['mortise', ...words].join(' '), help }, ...below.flatMap((word) => helps(...words, word))]
}

test('--help and the manual have the same commands and flags', () => {
  const all = helps()
  expect(all.map(({ command }) => command).filter((command) => !manual.includes(command))).toEqual([])
  const offered = flagsIn(all.map(({ help }) => help).join('\n'))
  expect([...offered.difference(flagsIn(manual))]).toEqual([])
  expect([...flagsIn(manual).difference(offered).difference(FOREIGN)]).toEqual([])
})

// That name on a registry is not this project's.
test('no page installs Mortise by its bare name', () => {
  expect(manual).not.toMatch(/\b(npm|pnpm|yarn|bun|deno) (install|i|add)( -\S+)* (npm:)?mortise(?![\w-])/)
})

test('the README lists every page', () => {
  expect(PAGES.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([])
})

test.each(['README.md', ...PAGES])('each link in %s leads to a file and a heading', (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const prose = read(page).replace(/^```.*?^```|`[^`\n]*`/gms, '')
  const broken = (prose.match(/(?<=\]\()(?!https?:)[^)]+/g) ?? []).filter((link) => {
    const [file, anchor] = link.split('#')
    const target = file ? join(dirname(page), file) : page
    if (!existsSync(join(ROOT, target))) return true
    return (
      anchor &&
      !read(target)
        .match(/(?<=^#+ ).*/gm)
        .map(anchorOf)
        .includes(anchor)
    )
  })
  expect(broken).toEqual([])
})
