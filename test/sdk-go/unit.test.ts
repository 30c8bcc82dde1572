import { join } from 'node:path'
import { expect, test } from 'vitest'
import { conformance } from '../support/conformance.ts'
import { run, SLOW } from './project.ts'

test("the SDK's own Go tests pass, with the MessagePack vectors", SLOW, () => {
  const suite = conformance('msgpack')
  const env = { MSGPACK_VECTORS: suite ? join(suite, 'msgpack-test-suite.json') : '' }
  const { status, stdout, stderr } = run('go', ['test', '-vet=off', '.', './internal/wire'], 'sdk-go', env)
  expect(status, stdout + stderr).toBe(0)
})
