// The side of a plugin that Extism's SDK would be: its host functions, its variables and its logger.
import type { LogEntry } from '../kernel/kernel.ts'
import type { TrustedPlugin } from '../kernel/trusted/types.ts'
import { importId } from '../sandbox/kinds/ids.ts'
import { ENV, type ExtismBlueprint, LOG_LEVELS, VARIABLES, WASI } from '../sandbox/kinds/pdk/abi.ts'
import { VariableTable } from '../sandbox/kinds/pdk/variable-table.ts'
import { Fault } from '../wire/fault.ts'
import { printable } from '../wire/printable.ts'
import { CallContext, type Visit } from './call-context.ts'
import type { ExtismPluginOptions, HostFunction } from './options.ts'

/** What `get_log_level` answers when nothing is logged. */
const SILENT = 2 ** 31 - 1

export function logLevelOf({ logLevel = 'silent' }: ExtismPluginOptions): number {
  if (logLevel === 'silent') return SILENT
  if (LOG_LEVELS.includes(logLevel)) return LOG_LEVELS.indexOf(logLevel)
  throw new Fault('invalid-input', `${logLevel} is not a log level. Choose ${LOG_LEVELS.join(', ')} or silent.`)
}

/** A PDK's entries carry their level as a field. The others are lines of WASI's stdout and stderr. */
export function logTo({ logger = console, enableWasiOutput }: ExtismPluginOptions): (entry: LogEntry) => void {
  return ({ level, message, fields }) => {
    if (fields) logger[fields.level as keyof typeof logger](message)
    else if (enableWasiOutput) (level === 'info' ? process.stdout : process.stderr).write(`${message}\n`)
  }
}

/** A trusted plugin that meets the imports, and the ids of the capabilities that it provides. */
export function embedder({ imports }: ExtismBlueprint, options: ExtismPluginOptions): [TrustedPlugin, ids: string[]] {
  const { functions = {}, logLevel = 'silent', memory } = options
  if (functions[ENV] || functions[WASI]) {
    throw new Fault('invalid-input', `The functions of ${ENV} and of WASI cannot be replaced.`)
  }
  const variables = new VariableTable(memory?.maxVarBytes || undefined)
  const custom = new Map(
    imports
      .filter(({ module }) => module !== ENV && module !== WASI)
      .map((one) => [importId(one.module, one.name), one]),
  )
  const handlers = Array.from(custom, ([id, { module, name, type }]) => {
    const func: HostFunction | undefined = own(own(functions, module), name)
    if (!func) throw new Fault('invalid-plugin', printable(`It imports ${module}#${name}. Give that under functions.`))
    return { id, func, type }
  })
  const plugin: TrustedPlugin = {
    name: 'embedder',
    version: '1.0.0',
    start(ctx): void {
      for (const { id, func, type } of handlers) {
        ctx.provide<unknown[]>(id, (input, { values }) => {
          const context = new CallContext(values as unknown as Visit, variables, logLevel)
          return CallContext.run(context, func, type, input)
        })
      }
      ctx.provide<{ key: string }>(VARIABLES.get, ({ key }) => variables.get(key) ?? null)
      ctx.provide<{ key: string; value?: Uint8Array }>(
        VARIABLES.set,
        ({ key, value }) => variables.set(key, value) ?? null,
      )
    },
  }
  return [plugin, [...custom.keys(), ...Object.values(VARIABLES)]]
}

/** The names are the plugin's to choose, and `constructor` is not one of the user's functions. */
const own = <T>(table: Record<string, T> | undefined, key: string): T | undefined =>
  table && Object.hasOwn(table, key) ? table[key] : undefined
