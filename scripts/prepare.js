// Builds all that the package holds. npm also runs this when it links an installed copy, which has no sources to build.
import { execSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'

if (existsSync('host')) {
  const { bin, files } = JSON.parse(readFileSync('package.json', 'utf8'))
  const plugins = files.filter((path) => path.startsWith('plugins/')).map(dirname)
  execSync(`npm run build && node ${bin.mortise} build ${plugins.join(' ')}`, { stdio: ['ignore', 2, 2] })
}
