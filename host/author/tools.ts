import { spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Fault } from '../wire/fault.ts'

const besideMortise = createRequire(import.meta.url)

/** A program that a build runs. */
export interface Tool {
  command: string
  /** Exactly what to do if it is missing, as a sentence. */
  install: string
}

export interface RunOptions {
  cwd: string
  /** Added to this process's environment. */
  env?: Record<string, string>
}

/** The path of something that travels in the Mortise package, such as `wit` or `sdk-go`. */
export function shipped(...path: string[]): string {
  return join(dirname(besideMortise.resolve('mortise/package.json')), ...path)
}

/** Runs a tool, with no shell, and returns its stdout. If it fails, the fault's message is its stderr. */
export function runTool(tool: Tool, args: string[], { cwd, env }: RunOptions): Promise<string> {
  const child = spawn(tool.command, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] })
  const output = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      output[stream] += text
    })
  }
  return new Promise((resolve, reject) => {
    const fail = (message: string): void => reject(new Fault('invalid-plugin', message))
    child.on('error', (error: NodeJS.ErrnoException) =>
      fail(error.code === 'ENOENT' ? `${tool.command} is not on the PATH. ${tool.install}` : error.message),
    )
    child.on('close', (status) =>
      status === 0
        ? resolve(output.stdout)
        : fail(`${tool.command} failed in ${cwd}:\n${(output.stderr || output.stdout).trimEnd()}`),
    )
  })
}

/**
 * The file of a build tool from npm: the project's own, or else one beside Mortise.
 * Mortise depends on none of them, so that whoever only runs plugins installs no compiler.
 */
export function resolvePackage(specifier: string, dir: string, purpose = 'Building this plugin'): string {
  for (const from of [createRequire(join(dir, 'package.json')), besideMortise]) {
    try {
      return from.resolve(specifier)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error
    }
  }
  const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/')
  const install = `npm install --save-dev "${name}@${versionOf(name)}"`
  throw new Fault('invalid-plugin', `${purpose} needs ${name}. In ${dir}, run: ${install}`)
}

/**
 * Imports a build tool from where `resolvePackage` finds it.
 *
 * @example
 * const { build } = await importPackage<typeof import('esbuild')>('esbuild', project.dir)
 */
export function importPackage<Module>(specifier: string, dir: string, purpose?: string): Promise<Module> {
  return import(pathToFileURL(resolvePackage(specifier, dir, purpose)).href)
}

/** The range of a package's versions that Mortise is built and tested with. */
export function versionOf(name: string): string {
  const { dependencies, devDependencies } = besideMortise('mortise/package.json')
  return devDependencies[name] ?? dependencies[name]
}
