// The recorder as a runtime without files uses it: with a kernel, a sandbox and a sink, and nothing of Node's.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { replayTest } from 'mortise/testing'
import { expect, test } from 'vitest'
import { JOURNAL } from '../../host/journal/entries.ts'
import { LogWriter } from '../../host/journal/log-writer.ts'
import { Recorder } from '../../host/journal/record/recorder.ts'
import { Host } from '../../host/kernel/host.ts'
import { Kernel } from '../../host/kernel/kernel.ts'
import { manifestOf } from '../../host/kernel/manifest.ts'
import { sha256 } from '../../host/platform/cache.ts'
import { linkPlugin } from '../../host/sandbox/kinds/plugin.ts'
import { prepare } from '../../host/sandbox/prepare.ts'
import { Sandbox } from '../../host/sandbox/sandbox.ts'
import { tempFolder } from '../support/host.ts'

test('a journal that was kept in memory replays beside its plugin', async () => {
  const bytes = readFileSync('test/plugins/probe-rust/plugin.wasm')
  const { blueprint, modules } = prepare(bytes)
  const code = { hash: sha256(bytes), blueprint, modules: modules.map((module) => new WebAssembly.Module(module)) }
  const manifest = manifestOf({ name: 'probe', version: '1.0.0', capabilities: [{ id: 'probe.echo' }] })
  const sandbox = new Sandbox()
  const load = (release) => sandbox.driver(code, linkPlugin, release)
  const host = new Host(new Kernel({ open: async () => ({ manifest, checks: {}, load }) }, {}))

  const chunks = []
  const open = (header) => new LogWriter({ write: (lines) => chunks.push(lines.slice()) }, JOURNAL, header)
  new Recorder(host.kernel, sandbox, { level: 'everything', segment: Infinity, open })
  await host.load('probe')
  await host.call('probe.echo', new Uint8Array(100_000))
  await host.close()

  const file = join(tempFolder(), 'edge.jsonl')
  writeFileSync(file, Buffer.concat(chunks))
  await expect(replayTest(file)).rejects.toThrow('name a build with --with')
  const { replayed, fuel } = await replayTest(file, { with: 'test/plugins/probe-rust' })
  expect([replayed, fuel.replayed]).toEqual([4, fuel.recorded])
})
