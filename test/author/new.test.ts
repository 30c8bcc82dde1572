import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { mortise } from '../cli/mortise.ts'
import { folderWith } from '../project/folder.ts'

test.each(['My-Plugin', '2048', 'null', 'vitest'])('a project named %s is ready to publish', async (name) => {
  const cwd = folderWith({})
  expect(await mortise(['new', `plugins/${name}`, '--no-install'], { cwd })).toMatchObject({ status: 0, stdout: '' })
  const dir = join(cwd, 'plugins', name)
  const json = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'))
  expect(json).toMatchObject({
    name: `mortise-plugin-${name.toLowerCase()}`,
    mortise: `${name}.wasm`,
    files: [`${name}.wasm`],
  })
  expect(json.dependencies).toBeUndefined()
  expect(resolve(dir, json.devDependencies.mortise.replace('file:', ''))).toBe(resolve('.'))
})

test("git ignores a project's binary, and keeps those that a journal in its tests needs", async () => {
  const cwd = folderWith({})
  await mortise(['new', 'hello', '--no-install'], { cwd })
  const git = (...args) => execFileSync('git', args, { cwd: join(cwd, 'hello'), encoding: 'utf8' })
  git('init', '--quiet')
  expect(git('check-ignore', 'plugin.wasm', 'test/run.files/0.wasm')).toBe('plugin.wasm\n')
})

test.each([
  [['kv'], 1, /Mortise reserves that name/],
  [['two words'], 1, /use up to 64 letters/],
  [['taken'], 1, /not an empty folder/],
  [['file'], 1, /not an empty folder/],
  [['file/inside'], 1, /cannot be made \(ENOTDIR\)/],
  [['fine', '--lang', 'cobol'], 2, /rust, go, ts/],
])('new %j is refused, and writes nothing', async (args, status, message) => {
  const cwd = folderWith({ 'taken/notes.txt': '', file: '' })
  expect(await mortise(['new', ...args, '--no-install'], { cwd })).toMatchObject({
    status,
    stderr: expect.stringMatching(message),
  })
  expect(existsSync(join(cwd, args[0], 'manifest.yaml'))).toBe(false)
})

test.each([
  ['rust', { PATH: '' }, /Install Rust from https:\/\/rustup.rs, then run: rustup target add wasm32-unknown-unknown/],
  ['rust', {}, /run: npm install/],
  ['go', { PATH: '' }, /go.dev\/dl/],
])('building %s with the environment %j says what to install', async (language, env, message) => {
  const cwd = folderWith({})
  await mortise(['new', 'hello', '--lang', language, '--no-install'], { cwd })
  expect(await mortise(['build', 'hello'], { cwd, env })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
  })
})
