import { type Command, Option } from 'commander'
import { createProject } from '../../author/create.ts'
import { LANGUAGES, type LanguageName } from '../../author/languages.ts'
import { runTool } from '../../author/tools.ts'
import { note } from '../terminal.ts'

interface Flags {
  lang: LanguageName
  install: boolean
}

const NPM = { command: 'npm', install: "Install the project's packages with the package manager that you use." }

/** No tool needs an install script, and for a Mortise that is linked, npm would try to build that again. */
const INSTALL = ['install', '--ignore-scripts']

export default (command: Command): void => {
  command
    .description('make a plugin project, with a test')
    .argument('<name>', "the plugin's name, or the path of a folder with that name")
    .addOption(new Option('--lang <language>', 'what to write it in').choices(Object.keys(LANGUAGES)).default('ts'))
    .option('--no-install', 'do not run npm install')
    .action(async (path: string, { lang, install }: Flags) => {
      const { dir, manifest } = await createProject(path, lang)
      note(`Made ${manifest.name} in ${dir}.`)
      if (install) {
        note('Installing its build tools with npm install.')
        await runTool(NPM, [...INSTALL, '--include=dev', '--no-audit', '--no-fund'], { cwd: dir })
      }
      const call = `npx mortise call . ${manifest.name}.greet '{"name":"Ada"}'`
      const steps = [...(install ? [] : [`npm ${INSTALL.join(' ')}`]), 'npm test', call]
      note(`In that folder, run:\n${steps.map((step) => `  ${step}`).join('\n')}`)
    })
}
