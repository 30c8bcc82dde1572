import { Command, CommanderError } from 'commander'
import { VERSION } from '../kernel/version.ts'
import { Fault } from '../wire/fault.ts'
import { EXIT, note, reportFault, UsageError } from './terminal.ts'

/** The names of the files in `commands/`, which the build fills in. */
declare const COMMANDS: string[]

const HELP = 'Add --help to see how it is used.'

const program = new Command('mortise')
  .description("Runs plugins that you don't have to trust.")
  .version(VERSION)
  .showHelpAfterError(HELP)
  .exitOverride()

// Only help and suggestions need every command. Otherwise none but the chosen one is loaded.
const chosen = COMMANDS.filter((name) => name === process.argv[2])
for (const name of chosen.length ? chosen : COMMANDS) {
  const { default: define } = await import(`./commands/${name}.ts`)
  define(program.command(name))
}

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
