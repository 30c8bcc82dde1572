import { isMapping } from '../../kernel/fields.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { MAX_ID_LENGTH } from '../../kernel/pattern.ts'
import { Scope } from '../../kernel/scope.ts'
import type { CallContext, PluginContext, ProvideOptions, TrustedPlugin } from '../../kernel/trusted/types.ts'
import type { McpEntry } from '../../project/project.ts'
import { Fault } from '../../wire/fault.ts'
import { toJson } from '../../wire/json.ts'
import { printable } from '../../wire/printable.ts'
import { clip } from '../../wire/problem.ts'
import type { Schema } from '../../wire/schema.ts'
import { connect } from './connection.ts'
import { valueIn } from './results.ts'
import type { Client, Tool } from './sdk.ts'

/** More than any model can choose among, and each has schemas to compile. */
const MAX_TOOLS = 1000
const MAX_TEXT_LENGTH = 8192
/** Within the default timeout of the phase that it happens in, so that the fault can say what was being done. */
const CONNECT_MS = 20_000
/** The longest that a timer can wait. The call's own limit ends it sooner. */
const FOR_EVER = 2 ** 31 - 1

/** An MCP server as a trusted plugin, each of whose tools is the capability `NAME.TOOL`. */
export class RemoteServer implements TrustedPlugin {
  readonly name: string
  readonly version = '0.0.0'
  readonly description = 'An MCP server. It is not sandboxed.'
  readonly #entry: McpEntry
  readonly #kernel: Kernel
  #ctx: PluginContext | undefined
  #client: Promise<Client> | undefined
  #offers = new Scope()

  constructor(entry: McpEntry, kernel: Kernel) {
    this.name = entry.name
    this.#entry = entry
    this.#kernel = kernel
  }

  async start(ctx: PluginContext): Promise<void> {
    this.#ctx = ctx
    // A start that fails is never stopped, but what it has deferred is undone.
    ctx.defer(() => void this.stop())
    await this.#list()
  }

  async health(): Promise<void> {
    await this.#connected()
  }

  async stop(): Promise<void> {
    const client = this.#client
    this.#ctx = undefined
    this.#client = undefined
    await client?.then((one) => one.close()).catch(() => {})
  }

  /** A server that has gone is started again by the next call. */
  #connected(): Promise<Client> {
    if (this.#client) return this.#client
    const forget = (): void => {
      if (this.#client === client) this.#client = undefined
    }
    const onLine = (line: string): void =>
      this.#kernel.log({ plugin: this.name, level: 'info', message: printable(clip(line, MAX_TEXT_LENGTH)) })
    const onToolsChanged = (): unknown => this.#list().catch((error) => this.#warn('Its new tools', error))
    const client = connect(this.#entry, { onLine, onToolsChanged, onClose: forget }, CONNECT_MS)
    client.catch(forget)
    this.#client = client
    return client
  }

  async #list(): Promise<void> {
    const ctx = this.#ctx
    if (!ctx) return
    const { tools } = await (await this.#connected()).listTools(undefined, { cacheMode: 'refresh' })
    if (tools.length > MAX_TOOLS) throw new Fault('too-large', `${this.name} has more than ${MAX_TOOLS} tools.`)
    const offers = new Map<string, [Tool, ProvideOptions]>()
    for (const tool of tools) {
      const id = `${this.name}.${tool.name.replace(/[^\w-]/g, '_') || '_'}`.slice(0, MAX_ID_LENGTH)
      if (offers.has(id)) this.#warn(`The tool ${clip(tool.name, 100)}`, `another is ${id} already`)
      else offers.set(id, [tool, await this.#optionsOf(tool)])
    }
    if (this.#ctx !== ctx) return
    this.#offers.dispose()
    this.#offers = new Scope()
    for (const [id, [tool, options]] of offers) {
      this.#offers.defer(ctx.provide(id, (input, call) => this.#call(tool, input, call), options))
    }
    this.#kernel.plugins.get(this.name)?.announce('changed')
  }

  async #optionsOf({ name, description, inputSchema, outputSchema, annotations }: Tool): Promise<ProvideOptions> {
    // The server checks its own input, so a schema that the host refuses costs only the check.
    const usable = async (schema: Schema | undefined): Promise<Schema | undefined> => {
      try {
        return schema && (await this.#kernel.loader.compile(schema)) && schema
      } catch (error) {
        this.#warn(`A schema of ${clip(name, 100)}`, error)
        return undefined
      }
    }
    return {
      description: description && clip(description, MAX_TEXT_LENGTH),
      effects: annotations?.readOnlyHint ? 'read' : 'write',
      input: await usable(inputSchema),
      output: await usable(outputSchema),
    }
  }

  async #call(tool: Tool, input: unknown, { signal, progress }: CallContext): Promise<unknown> {
    const given = toJson(input ?? {})
    if (!isMapping(given)) throw new Fault('invalid-input', `The tools of ${this.name} take an object.`)
    // The host checks the output in linear time, which the SDK's own check would not keep to.
    const toolDefinition = { ...tool, outputSchema: undefined }
    const options = { signal, onprogress: progress, timeout: FOR_EVER, toolDefinition }
    const client = await this.#connected()
    const result = await client.callTool({ name: tool.name, arguments: given }, options).catch((error) => {
      // A server that has restarted has forgotten the session, and the next call must open another.
      if (error?.status === 404) void client.close()
      throw error
    })
    if (!result.isError) return valueIn(result)
    const words = (result.content ?? []).flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n')
    throw new Fault('failed', clip(words, MAX_TEXT_LENGTH) || 'The tool failed.', { details: { code: 'tool-error' } })
  }

  #warn(what: string, why: unknown): void {
    this.#kernel.warn(this.name, `${what} cannot be used: ${Fault.from(why).message}`)
  }
}
