import { text } from 'node:stream/consumers'
import { type Command, Option } from 'commander'
import { type Agent, type AgentOptions, createAgent, DEFAULTS } from '../../agent/agent.ts'
import { DEFAULT_MODEL } from '../../agent/openai/index.ts'
import { parseLimits } from '../../kernel/limits.ts'
import { MODES, type Mode } from '../../project/agent.ts'
import { baseUrl, positiveCount } from '../../project/agent-field.ts'
import type { Started } from '../../project/start.ts'
import { Fault } from '../../wire/fault.ts'
import { stringify } from '../../wire/json.ts'
import { converse, runTask } from '../agent/converse.ts'
import { askPerson, hasTerminal } from '../agent/prompt.ts'
import { trustedProject } from '../agent/trust.ts'
import { addClusterFlag, addHostFlags, flagValue, flagValues, type HostFlags } from '../flags.ts'
import { startHost } from '../start.ts'
import { EXIT, note, print, UsageError } from '../terminal.ts'

interface Flags extends HostFlags {
  model?: string
  baseUrl?: string
  window?: number
  mode?: Mode
  plugin?: string[]
  resume?: string | true
  maxSteps?: number
  maxTokens?: number
  trust?: boolean
  json?: boolean
}

export default (command: Command): void => {
  const count = flagValue(positiveCount)
  command
    .description('work on a task with a model and sandboxed tools')
    .argument('[task...]', 'runs once; - reads it from standard input. Without one, it asks for tasks')
    .option('--model <name>', `the model (default: ${DEFAULT_MODEL})`)
    .option('--base-url <url>', "an OpenAI-compatible API, in place of DeepSeek's", flagValue(baseUrl))
    .option('--window <tokens>', `the model's window (default: ${DEFAULTS.window})`, count)
    .addOption(new Option('--mode <mode>', `what needs no approval (default: ${DEFAULTS.mode})`).choices(MODES))
    .option('--plugin <plugin>', 'make tools of its capabilities (repeatable)', flagValues(String))
    .option('--resume [id]', 'go on with a session, by default the latest in this workspace')
    .option('--max-steps <n>', `for a task (default: ${DEFAULTS.maxSteps})`, count)
    .option('--max-tokens <n>', `for a task, in and out (default: ${DEFAULTS.maxTokens})`, count)
    .option('--trust', 'trust the present content of ./mortise.yaml')
    .option('--json', 'print only { session, reason, message, text, steps, usage } on one line')
  addClusterFlag(addHostFlags(command))
    .addHelpText('after', '\nExample:\n  DEEPSEEK_API_KEY=... mortise agent "Fix the typos in README.md"')
    .action((words: string[], flags: Flags) =>
      run(words, flags).catch((error) => {
        if (!flags.json || !(error instanceof Fault)) throw error
        print(stringify({ reason: 'error', message: error.message }))
        process.exitCode = EXIT.fault
      }),
    )
}

async function run(words: string[], flags: Flags): Promise<void> {
  const given = words.join(' ')
  const task = given === '-' ? await text(process.stdin) : words.length ? given : undefined
  const converses = task === undefined && hasTerminal() && !flags.json
  if (task === undefined ? !converses && !flags.resume : !task.trim()) {
    throw new UsageError('Give a task, as in mortise agent "List the files here".')
  }
  // With no plugin named, a grant is for web.fetch.
  const forWeb = flags.plugin ? [] : (flags.grant ?? [])
  const isForWeb = forWeb.length > 0 && forWeb.every((grant) => grant.startsWith('net:'))
  const started = await startHost(isForWeb ? { ...flags, grant: undefined } : flags, flags.plugin, {
    open: (path) => trustedProject(path, flags.trust),
  })
  let agent: Agent | undefined
  try {
    agent = await createAgent(started.host, optionsOf(flags, started, forWeb))
    const { sessions, workspace, mode } = agent
    const id = flags.resume === true ? sessions.latest(workspace) : flags.resume
    const resumed = id === undefined ? undefined : agent.open(id)
    if (converses) {
      note(`Working in ${workspace}, in the mode ${mode}.`)
      await converse(resumed, agent.open.bind(agent))
    } else if ((await runTask(resumed ?? agent.open(), task, flags.json)).reason !== 'done') {
      process.exitCode = EXIT.fault
    }
  } finally {
    await agent?.close()
    await started.host.close()
  }
}

function optionsOf(flags: Flags, { project, named, remote }: Started, forWeb: string[]): AgentOptions {
  const settings = project?.agent ?? {}
  const { model, baseUrl, window, mode, maxSteps, maxTokens, fuel, memory, timeout, placement } = flags
  const given = <T extends object>(fields: T): Partial<T> =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>
  // The project's key is for the project's API.
  const chat = { ...settings.chat, ...(baseUrl && baseUrl !== settings.chat?.baseUrl && { keyVariable: undefined }) }
  return {
    ...settings,
    ...given({ mode, maxSteps, maxTokens }),
    chat: { ...chat, ...given({ model, baseUrl, window }) },
    tools: [...(settings.tools ?? []), ...named.map(({ name }) => `${name}/*`), ...remote.map((name) => `${name}/*`)],
    grant: [...(settings.grant ?? []), ...forWeb],
    load: { placement, limits: parseLimits({ fuel, memory, timeout }) },
    approve: hasTerminal() ? askPerson : undefined,
  }
}
