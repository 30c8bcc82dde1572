import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { lstatSync } from 'node:fs'
import { relative } from 'node:path'
import type { NodeHost } from '../../create-host.ts'
import type { CallContext, TrustedPlugin } from '../../kernel/trusted/types.ts'
import { VERSION } from '../../kernel/version.ts'
import { walk } from '../../services/node/paths.ts'
import { Fault } from '../../wire/fault.ts'
import { scopeOf } from '../scope.ts'
import { sandboxOf } from './bubblewrap.ts'

export const SHELL = 'shell'

/** Room for a build or a test run. The model may ask for more, up to the most. */
const SECONDS = 120
const MAX_SECONDS = 600
/** Of what a command prints. It goes into the journal whole. */
const MAX_OUTPUT = 2 ** 20
/** An install changes more files than anyone will look up one by one. The journal then names the workspace. */
const MAX_CHANGES = 1000

const ENVIRONMENT = { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: '/tmp', LANG: 'C.UTF-8' }

interface Command {
  command: string
  seconds?: number
}

/** Runs commands under bubblewrap. `workspace` is a real path. */
export function shellPlugin(host: NodeHost, bubblewrap: string, workspace: string): TrustedPlugin {
  async function run({ command, seconds = SECONDS }: Command, { signal, values }: CallContext): Promise<string> {
    const { hidden, readOnly } = host.protectedPaths(workspace)
    const unchanging = new Set([...hidden, ...readOnly])
    const before = survey(workspace, unchanging)
    // A socket in a folder is a way out that no network namespace closes.
    const sockets = [...before].flatMap(([path, state]) => (state === 'socket' ? path : []))
    const sandbox = sandboxOf(workspace, { hidden: [...hidden, ...sockets], readOnly })
    try {
      return await execute(bubblewrap, [...sandbox, '--', '/bin/sh', '-c', command], seconds, signal)
    } finally {
      const scope = scopeOf(values)
      const after = survey(workspace, unchanging)
      const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
        (path) => before.get(path) !== after.get(path),
      )
      const paths = changed.length > MAX_CHANGES ? [''] : changed.map((path) => `/${relative(workspace, path)}`)
      for (const path of paths)
        scope?.session?.write({ type: 'change', call: scope.call, plugin: SHELL, path: `workspace${path}` })
    }
  }

  return {
    name: SHELL,
    version: VERSION,
    description: 'Runs commands under bubblewrap',
    limits: { timeout: 'none' },
    start: (ctx) =>
      ctx.provide(`${SHELL}.run`, run, {
        description:
          'Runs a command with sh in the workspace, and gives what it prints. It has no network and no input',
        input: {
          type: 'object',
          required: ['command'],
          additionalProperties: false,
          properties: {
            command: { type: 'string', maxLength: 30_000 },
            seconds: { type: 'integer', minimum: 1, maximum: MAX_SECONDS, description: `${SECONDS} if left out` },
          },
        },
      }),
  }
}

/** For each file, words that differ once it has been changed. */
function survey(workspace: string, skipped: Set<string>): Map<string, string> {
  const files = new Map<string, string>()
  for (const path of walk(workspace, (folder) => !skipped.has(folder) && isReadable(folder))) {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats && !stats.isDirectory()) files.set(path, stats.isSocket() ? 'socket' : `${stats.ctimeMs} ${stats.size}`)
  }
  return files
}

function isReadable(folder: string): boolean {
  return (lstatSync(folder).mode & 0o500) === 0o500
}

async function execute(program: string, args: string[], seconds: number, signal: AbortSignal): Promise<string> {
  const timeout = seconds * 1000
  const child = spawn(program, args, {
    env: ENVIRONMENT,
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
    timeout,
    killSignal: 'SIGKILL',
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      if (output.length <= MAX_OUTPUT) output += text
    })
  }
  const [status] = await once(child, 'close')
  if (output.length > MAX_OUTPUT) output = `${output.slice(0, MAX_OUTPUT)}\n[The rest of the output is dropped.]`
  if (status === 0) return output || '[It printed nothing.]'
  const ending = child.killed ? `was stopped after ${seconds} s` : `ended with the status ${status}`
  throw new Fault('failed', `The command ${ending}.\n${output}`)
}
