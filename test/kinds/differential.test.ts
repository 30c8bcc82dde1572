// The same binaries and the same program, in @extism/extism and in mortise/extism. The Rust plugin is built with
// Extism's own PDK. The Go plugin uses no PDK, and is written against the ABI directly.
import { readFileSync } from 'node:fs'
import theirs from '@extism/extism'
import ours from 'mortise/extism'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { ENV, ENV_TYPES } from '../../host/sandbox/kinds/pdk/abi.ts'
import { folderWith } from '../project/folder.ts'
import { serving } from '../sharing/servers.ts'
import { peer } from './guests.ts'

vi.setConfig({ testTimeout: 60_000 })

const shouting = (context, at) => context.store(context.read(at).text().toUpperCase())
const functionsWith = (shout) => ({ 'extism:host/user': { shout }, math: { scale: (_, count, by) => count * by } })
const outcome = (call) =>
  call.then(
    (output) => (output === null ? null : output.text()),
    ({ message }) => ({ message }),
  )

describe.each(['extism-rust', 'extism-go'])('%s', (name) => {
  const data = new Uint8Array(readFileSync(peer(name)))

  /** What a program gives, which must be the same in both. */
  async function both(program, options = {}, ourOptions = {}) {
    const results = []
    for (const [create, more] of [[theirs], [ours, ourOptions]]) {
      const logs = []
      const levels = ['trace', 'debug', 'info', 'warn', 'error']
      const logger = Object.fromEntries(levels.map((level) => [level, (text) => logs.push([level, text])]))
      const all = { useWasi: true, logger, functions: functionsWith(shouting), ...options, ...more }
      const plugin = await create({ wasm: [{ data }] }, all)
      onTestFinished(() => plugin.close())
      results.push(await program(plugin, logs))
    }
    expect(results[1]).toEqual(results[0])
    return results[1]
  }

  const calls =
    (...list) =>
    async (plugin) => {
      const results = []
      for (const call of list) results.push(await outcome(plugin.call(...call)))
      return results
    }

  test('it imports every function of the host, and both describe it alike', async () => {
    const { imports } = await both(async (plugin) => ({
      imports: await plugin.getImports(),
      exports: await plugin.getExports(),
      exists: [await plugin.functionExists('echo'), await plugin.functionExists('none')],
      idle: [plugin.isActive(), await plugin.reset()],
    }))
    const names = imports.filter(({ module }) => module === ENV).map(({ name }) => name)
    expect(new Set(names)).toEqual(new Set(Object.keys(ENV_TYPES)))
  })

  test('input and output', async () => {
    const inputs = [1, 7, 8, 9, 255, 256, 65_536, 300_001].map((length) =>
      Uint8Array.from({ length }, (_, at) => at * 7),
    )
    const hex = (bytes) => Buffer.from(bytes).toString('hex')
    const echoed = await both(async (plugin) => {
      const outputs = []
      for (const input of inputs) outputs.push(await plugin.call('echo', input))
      return outputs.map((output) => hex(output.bytes()))
    })
    expect(echoed).toEqual(inputs.map(hex))
    expect(await both(calls(['echo', 'é😀'], ['echo', ''], ['echo']))).toEqual(['é😀', '', ''])
    const read = async (plugin) => {
      const output = await plugin.call('echo', '{"a":1}')
      return [output.json(), output.string(), output.getUint8(0), output.arrayBuffer().byteLength]
    }
    expect(await both(read)).toEqual([{ a: 1 }, '{"a":1}', 123, 7])
  })

  test('configuration, variables, blocks and errors', async () => {
    const program = calls(
      ...[
        ['setting', 'a.b'],
        ['setting', 'none'],
        ['append', 'x'],
        ['append', 'y'],
        ['append', ''],
        ['append', 'z'],
      ],
      ...[['blocks', 'abc'], ['custom', 'hi'], ['fail', 'No luck'], ['none']],
    )
    expect(await both(program, { config: { 'a.b': 'é' } })).toEqual([
      ...['é', 'unset', 'x', 'xy', 'unset', 'z', '3 11 11 0 7 0 0', 'HI 4.5'],
      { message: expect.stringMatching(/^Plugin-originated error: No luck/) },
      { message: 'Plugin error: function "none" does not exist' },
    ])
  })

  test.each([
    ['trace', 5],
    ['warn', 2],
    [undefined, 0],
  ])('logs at the level %s', async (logLevel, count) => {
    const logged = await both(async (plugin, logs) => [await outcome(plugin.call('logs', 'it')), logs], { logLevel })
    expect(logged[1]).toHaveLength(count)
  })

  test.each([
    [true, '201 42 POST plugin ping'],
    [false, '201 none POST plugin ping'],
  ])('HTTP, with allowHttpResponseHeaders %s', async (allowHttpResponseHeaders, expected) => {
    const origin = await serving(async (request, response) => {
      const body = Buffer.concat(await request.toArray())
      response.writeHead(201, { 'x-answer': '42' }).end(`${request.method} ${request.headers['x-from']} ${body}`)
    })
    const { hostname, host } = new URL(origin)
    const options = { allowedHosts: [hostname], allowHttpResponseHeaders }
    expect(await both(calls(['fetch', origin]), options, { allowedHosts: [host] })).toEqual([expected])
    expect(await both((plugin) => plugin.call('fetch', origin).catch(() => 'refused'))).toBe('refused')
  })

  test.each([
    ['waits', async (context, at) => shouting(context, await at), 'HI 4.5'],
    ['reads its host context', (context) => context.store(context.hostContext().who()), 'Ada 4.5'],
    ['measures a block', (context, at) => context.store(`${context.length(at)}`), '2 4.5'],
    [
      'fills a new block',
      (context) => {
        const at = context.alloc(2)
        context.read(at).bytes().set([111, 107])
        return at
      },
      'ok 4.5',
    ],
    [
      'throws',
      () => {
        throw new Error('Mine')
      },
      { message: 'Mine' },
    ],
    [
      'sets an error',
      (context, at) => {
        context.setError('Set')
        return at
      },
      { message: 'Plugin-originated error: Set' },
    ],
  ])('a host function that %s', async (_, shout, expected) => {
    const program = calls(['custom', 'hi', { who: () => 'Ada' }])
    expect(await both(program, { functions: functionsWith(shout) })).toEqual([expected])
  })

  test("a host function shares the plugin's variables", async () => {
    function shout(context) {
      const before = context.getVariable('kept')?.text() ?? 'nothing'
      if (before === 'a') context.setVariable('kept', 'b')
      else context.deleteVariable('kept')
      return context.store(before)
    }
    const program = calls(['append', 'a'], ['custom', '-'], ['append', 'c'], ['custom', '-'], ['custom', '-'])
    const results = await both(program, { functions: functionsWith(shout) }, { runInWorker: true })
    expect(results).toEqual(['a', 'a 4.5', 'bc', 'bc 4.5', 'nothing 4.5'])
  })

  test.runIf(name === 'extism-go').each(['/data', '/mnt/files', '/'])('a folder at %s', async (path) => {
    const allowedPaths = { [path]: folderWith({ 'a.txt': 'hello' }) }
    const program = calls(['cat', `${path}/a.txt`.replace('//', '/')], ['cat', '/other/a.txt'])
    expect(await both(program, { allowedPaths })).toEqual(['hello', 'unreadable'])
  })
})
