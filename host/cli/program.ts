import { Command, CommanderError } from 'commander'
import { VERSION } from '../kernel/version.ts'
import { Fault } from '../wire/fault.ts'
import { EXIT, note, reportFault, UsageError } from './terminal.ts'

const HELP = 'Add --help to see how it is used.'

/** Runs the command line. Each command is the default export of its file in `commands/`. */
export async function run(commands: Record<string, (command: Command) => void>): Promise<void> {
  const program = new Command('mortise')
    .description("Runs plugins that you don't have to trust.")
    .version(VERSION)
    .showHelpAfterError(HELP)
    .exitOverride()
  for (const [name, define] of Object.entries(commands)) define(program.command(name))

  try {
    await program.parseAsync()
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.usage
    else if (error instanceof Fault) reportFault(error)
    else if (error instanceof UsageError) {
      note(`error: ${error.message}\n${HELP}`)
      process.exitCode = EXIT.usage
    } else throw error
  }
}
