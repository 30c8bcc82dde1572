import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createAgent } from 'mortise/agent'
import { expect, onTestFinished } from 'vitest'
import { tempFolder, testHost } from '../support/host.ts'
import { chatApi } from './api.ts'

export const DONE = { text: 'Done.' }

export function folderWith(files = {}) {
  const folder = realpathSync(tempFolder())
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}

/** An agent on the real adapter, with a workspace that holds `files`. `prepare` loads further plugins. */
export async function testAgent(script, { files, prepare, chat, ...options } = {}) {
  const api = await chatApi(script)
  const workspace = folderWith(files)
  const host = await testHost({ mounts: { workspace } })
  await prepare?.(host, workspace)
  const agent = await createAgent(host, { workspace, chat: { baseUrl: api.url, ...chat }, ...options })
  onTestFinished(() => agent.close())
  const entries = (id, type) =>
    [...agent.sessions.entries(id)].flatMap(({ entry }) => (entry.type === type ? entry : []))
  /** The outcome of a task, with the text of each result and the entries of any type. */
  const run = async (task = 'Go', settings = {}) => {
    const outcome = await agent.run(task, settings)
    expect(api.rejected).toEqual([])
    const of = (type) => entries(outcome.session, type)
    return { ...outcome, of, results: of('result').map(({ text }) => text) }
  }
  return { agent, host, api, workspace, run, entries }
}

/** Has the model make these calls in one reply, and then finish. */
export async function calling(calls, options) {
  const setup = await testAgent([{ calls }, DONE], options)
  const outcome = await setup.run()
  expect(outcome).toMatchObject({ reason: 'done', text: 'Done.' })
  return { ...setup, ...outcome }
}

/** A trusted plugin with these handlers, by id. */
export const trusted = (name, handlers, options) => ({
  name,
  version: '1.0.0',
  start: (ctx) => Object.entries(handlers).map(([id, handler]) => ctx.provide(id, handler, options)),
})
