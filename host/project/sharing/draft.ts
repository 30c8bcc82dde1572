import { existsSync } from 'node:fs'
import { dirname, relative, resolve, sep } from 'node:path'
import { replaceFile } from '../../author/build.ts'
import { Fault } from '../../wire/fault.ts'
import { canonical } from '../discover.ts'
import { projectFileAt, readSource } from '../open.ts'
import type { Project } from '../project.ts'
import { readProject } from '../reader.ts'
import { lockFileOf, type Pins, printPins, readPins } from './lock.ts'

/** A project that is about to be changed. It need not exist yet, and its pins need not hold. */
export class Draft {
  readonly project: Project
  readonly folder: string
  readonly text: string
  readonly pins: Pins
  readonly #file: string

  constructor(path?: string) {
    this.#file = projectFileAt(path)
    this.text = this.#read()
    this.project = readProject(this.text, this.#file)
    this.folder = dirname(this.project.file)
    this.pins = readPins(this.#file)
  }

  /** How the project's files write a path. */
  spell(path: string): string {
    return relative(this.folder, path).replaceAll(sep, '/')
  }

  pathOf(spelled: string): string {
    return resolve(this.folder, spelled)
  }

  /** `alongside` runs once the new text is known to be good, and before anything is written. */
  async save(text: string, pins: Pins, alongside?: () => Promise<void>): Promise<void> {
    readProject(text, this.#file)
    if (this.#read() !== this.text) {
      throw new Fault('unavailable', `${this.#file} was changed meanwhile. Run the command again.`)
    }
    await alongside?.()
    if (printPins(pins) !== printPins(this.pins)) await replaceFile(canonical(lockFileOf(this.#file)), printPins(pins))
    await replaceFile(canonical(this.#file), text)
  }

  #read(): string {
    return existsSync(this.#file) ? readSource(this.#file) : ''
  }
}
