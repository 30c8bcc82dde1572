import { createInterface } from 'node:readline/promises'
import type { Command } from 'commander'
import { checkName } from '../../kernel/manifest.ts'
import { describePermission } from '../../kernel/permission.ts'
import { type Addition, type AddOptions, prepareAddition } from '../../project/sharing/add.ts'
import { stillWanted } from '../../project/sharing/consent.ts'
import { Draft } from '../../project/sharing/draft.ts'
import { Fault } from '../../wire/fault.ts'
import { describePlugin, section } from '../description.ts'
import { addGrantFlag, addProjectFlag, flagValue } from '../flags.ts'
import { note } from '../terminal.ts'

export default (command: Command): void => {
  addGrantFlag(addProjectFlag(command))
    .description('add a plugin to the project or update it, and pin its hash')
    .argument('<source>', 'a file, a folder, a URL, npm:NAME@RANGE, or the name of a plugin to update')
    .option('--as <name>', 'its name in the project', flagValue(checkName))
    .option('--hash <sha256>', 'refuse a file with any other SHA-256')
    .addHelpText('after', '\nExample:\n  mortise add npm:mortise-plugin-weather@^1 --grant net:api.example.com')
    .action(async (source: string, flags: AddOptions & { project?: string }) => {
      const addition = await prepareAddition(new Draft(flags.project), source, flags)
      const { name, inspection, update } = addition
      const lacking = (grants: string[]): string[] => stillWanted(grants, name, inspection.manifest)
      note(describeAddition(addition))
      const mayAsk = process.stdin.isTTY && process.stderr.isTTY && !flags.grant
      const grants = [...addition.grants, ...(mayAsk ? await ask(name, lacking(addition.grants)) : [])]
      await addition.save(grants)
      const lines = [...section('It is granted', grants), ...section('It is not granted', lacking(grants))]
      if (lacking(grants).length) lines.push(`To grant one, add it under grant: in the project, or use --grant here.`)
      note([...lines, '', `${update ? 'Updated' : 'Added'} ${name} ${inspection.manifest.version}.`].join('\n'))
    })
}

function describeAddition({ inspection, update }: Addition): string {
  const fresh = update?.fresh.map((words) => `${words}  ${describePermission(words)}`) ?? []
  return [
    describePlugin({ ...inspection, imports: [] }),
    ...section('This version newly asks for', update && !fresh.length ? ['nothing'] : fresh),
    ...section('These grants would cover that, and are cut to what it asked for before', update?.narrowed ?? []),
  ].join('\n')
}

/** The grants that the user says yes to. Ctrl-C or Ctrl-D adds nothing. */
async function ask(name: string, wanted: string[]): Promise<string[]> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const closed = new AbortController()
  terminal.on('close', () => closed.abort())
  const granted: string[] = []
  try {
    for (const words of wanted) {
      const answer = await terminal.question(`May ${name} ${describePermission(words)}? [y/N] `, closed)
      if (/^y(es)?$/i.test(answer.trim())) granted.push(words)
    }
    return granted
  } catch (cause) {
    throw new Fault('cancelled', `${name} was not added.`, { cause })
  } finally {
    terminal.close()
  }
}
