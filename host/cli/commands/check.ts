import type { Command } from 'commander'
import { checkProject } from '../../author/check.ts'
import { openProject } from '../../author/project.ts'
import { Grants } from '../../kernel/grants.ts'
import { Fault } from '../../wire/fault.ts'
import { printable } from '../../wire/printable.ts'
import { EXIT, print, reportFault } from '../terminal.ts'

export default (command: Command): void => {
  command
    .description('find what is wrong in a manifest, or between it and the binary')
    .argument('[dir...]', "the plugin's folder, or several", ['.'])
    .option('--strict', 'fail on warnings too')
    .action(async (dirs: string[], { strict = false }: { strict?: boolean }) => {
      for (const dir of dirs)
        await check(dir, strict).catch((error) => reportFault(Fault.from(error, 'invalid-plugin')))
    })
}

async function check(dir: string, strict: boolean): Promise<void> {
  const project = await openProject(dir)
  const findings = await checkProject(project)
  for (const { path, severity, message } of findings)
    print(printable(`${project.locate(path)}: ${severity}: ${message}`))
  if (findings.some(({ severity }) => strict || severity === 'error')) {
    process.exitCode = EXIT.fault
    return
  }
  const { manifest } = project
  const { declared } = new Grants(manifest.name, manifest)
  print(`${manifest.name} ${manifest.version} has no errors. It asks for ${declared.join(', ') || 'no permissions'}.`)
}
