import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { calling, DONE, folderWith, testAgent } from './setup.ts'

const works = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'true']).status === 0
const sh = (command, seconds) => ['shell_run', { command, seconds }]

test('without bubblewrap there is no shell', async () => {
  onTestFinished(() => vi.unstubAllEnvs())
  vi.stubEnv('PATH', folderWith())
  expect((await calling([sh('true')])).results[0]).toContain('There is no tool called shell_run')
})

describe('the shell', () => {
  const shell = (name, body) =>
    test(name, ({ skip }) => (works ? body() : skip('bubblewrap is not on the PATH, or cannot make namespaces here')))

  shell('runs commands in the workspace, and notes what they change', async () => {
    const calls = [sh('cat a; echo 2 > b; rm gone'), sh('echo no >&2; exit 3'), sh('sleep 30 & sleep 30', 1)]
    const { results, of, workspace } = await calling(calls, { mode: 'full', files: { a: '1', gone: '' } })
    expect(results).toEqual(['1', expect.stringMatching(/status 3.\nno/), expect.stringMatching(/stopped after 1 s/)])
    expect(readFileSync(join(workspace, 'b'), 'utf8')).toBe('2\n')
    expect(
      of('change')
        .map(({ path }) => path)
        .sort(),
    ).toEqual(['workspace/b', 'workspace/gone'])
  })

  shell('is found as having changed a file, among too many to list', async () => {
    const { agent } = await calling([sh('touch $(seq 1001)')], { mode: 'full' })
    expect([...agent.sessions.changes('1001')]).toMatchObject([{ step: 1 }])
  })

  shell('sees only what the mount shows, with no variables and no network', async () => {
    onTestFinished(() => vi.unstubAllEnvs())
    vi.stubEnv('SOME_KEY', 'private')
    const outside = folderWith({ file: 'private' })
    const files = { '.env': 'private', 'app/.env.local': 'private', '.mortise/x': 'private', 'app/.git/config': 'kept' }
    let connections = 0
    const server = createServer((socket) => socket.destroy(void connections++))
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close())
    const { results, workspace } = await calling(
      [
        sh(`cat .env app/.env.local .mortise/x ${outside}/file; env; cat app/.git/config`),
        sh('echo changed > app/.git/config; echo changed > .env; mv app moved'),
        sh(`bash -c 'echo > /dev/tcp/127.0.0.1/${server.address().port}'`),
      ],
      { mode: 'full', files },
    )
    expect(results[0]).toContain('kept')
    expect(results[0]).not.toContain('private')
    for (const [path, content] of Object.entries(files))
      expect(readFileSync(join(workspace, path), 'utf8')).toBe(content)
    expect([results[2], connections]).toEqual([expect.stringMatching(/^Error/), 0])
  })

  shell('is asked about, and ends when the task is cancelled', async () => {
    const approve = vi.fn(() => true)
    const command = 'touch started; sleep 30'
    const { run, workspace } = await testAgent([{ calls: [sh(command)] }, DONE], { approve })
    const controller = new AbortController()
    const outcome = run('Go', { signal: controller.signal })
    await vi.waitUntil(() => existsSync(join(workspace, 'started')), 20_000)
    controller.abort()
    expect(await outcome).toMatchObject({ reason: 'cancelled', results: [expect.stringContaining('cancelled')] })
    expect(approve.mock.calls).toMatchObject([[{ kind: 'shell', target: command }]])
  })
})
