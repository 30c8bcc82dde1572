import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { goProject, mortise, run, SLOW } from './project.ts'

const main = (body: string): string => `package main\n\ntype plugin struct{}\n\n${body}\n`
const START = 'func init() { Provide(plugin{}) }\n\nfunc main() {}'

test('a new project builds as it is, even when named like a standard package', SLOW, () => {
  const dir = goProject({}, { name: 'math' })
  expect(mortise(['build'], dir)).toMatchObject({ status: 0, stderr: expect.stringContaining('Built plugin.wasm') })
  expect(run('gofmt', ['-d', 'main.go', 'generated.go'], dir)).toMatchObject({ stdout: '', stderr: '' })
})

test.each([
  ['a missing handler', main(START), 'missing method Greet'],
  [
    'a handler of the wrong shape',
    main(`func (plugin) Greet(string) (GreetOutput, error) { return GreetOutput{}, nil }\n${START}`),
    'wrong type for method Greet',
  ],
  ['no main function', main(''), 'add: func main() {}'],
])('%s does not compile', SLOW, (_, source, advice) => {
  const built = mortise(['build'], goProject({ 'main.go': source }))
  expect(built).toMatchObject({ status: 1, stderr: expect.stringContaining(advice) })
})

test('a build says what to install', () => {
  const dir = goProject({}, { installed: false })
  expect(mortise(['build'], dir).stderr).toContain('run: npm install')
  expect(mortise(['build'], dir, { PATH: dir }).stderr).toContain('go is not on the PATH. Install Go 1.24 or later')

  writeFileSync(join(dir, 'go'), '#!/bin/sh\necho go version go1.22.5; [ "$1" = version ]', { mode: 0o755 })
  expect(mortise(['build'], dir, { PATH: dir }).stderr).toContain('Go 1.22 is too old')
})

test('awkward schemas give types that compile, and that gofmt leaves alone', SLOW, () => {
  const properties = {
    userId: { type: 'integer', description: 'One\n\n\n  two */\r\n# three\n- four' },
    user_id: { type: ['string', 'null'] },
    'a,b"`\\': { type: 'string', format: 'date-time' },
    '-': { type: 'string', format: 'binary' },
    '': { type: 'array', items: { $ref: '#' } },
    '\ufeff名': { type: 'object', additionalProperties: { type: 'number' } },
    parent: { $ref: '#' },
    mode: { enum: ['fast', 'Fast', '', '"\n'] },
    modeFast: { type: 'object', properties: { type: { type: 'null' } } },
  }
  const capabilities = [{ id: 'tally.walk', input: { type: 'object', required: ['userId'], properties } }, 'other.func']
  const manifest = JSON.stringify({ name: 'tally', version: '1.0.0', entrypoint: 'plugin.wasm', capabilities })
  const dir = goProject({ 'manifest.yaml': manifest, 'main.go': 'package main\n\nfunc main() {}\n' })
  expect(mortise(['build'], dir).stderr).toContain('Built')
  expect(run('gofmt', ['-d', 'generated.go'], dir)).toMatchObject({ stdout: '', stderr: '' })
  const generated = readFileSync(join(dir, 'generated.go'), 'utf8')
  for (const line of ['UserID int64 `json:"userId"`', 'Parent *WalkInput `json:"parent,omitzero"`', ' []WalkInput ']) {
    expect(generated).toContain(line)
  }
})
