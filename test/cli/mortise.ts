import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** Starts the built command. `ended` gives its status and what it printed. */
export function start(args, { cwd = ROOT, stdin = '', env = {}, node = [] } = {}) {
  const child = spawn(process.execPath, [...node, `${ROOT}dist/host/cli/main.js`, ...args], {
    cwd,
    env: { ...process.env, ...env },
  })
  child.stdin.end(stdin)
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { child, ended: ended.then(([stdout, stderr, [status]]) => ({ status, stdout, stderr })) }
}

export const mortise = (args, options) => start(args, options).ended

/** The files of the probe in a folder, under a manifest with that name and these further lines. */
export function probe(folder, name, lines = '') {
  const capabilities = ['echo', 'call', 'config', 'spin', 'hog', 'fail', 'parallel'].map((id) => `${name}.${id}`)
  return {
    [`${folder}/plugin.wasm`]: readFileSync(`${ROOT}test/plugins/probe-rust/plugin.wasm`),
    [`${folder}/manifest.yaml`]: `name: ${name}\nversion: 1.0.0\nentrypoint: plugin.wasm\ncapabilities: [${capabilities}]\n${lines}`,
  }
}
