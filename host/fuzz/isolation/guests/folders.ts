import { lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { walk } from '../../../services/node/paths.ts'
import { CANARY, CANARY_TIME } from './canary.ts'

/** `work` is granted for writing and `shelf` for reading. `work-too` only begins like a mount. */
const FILES = {
  'work/note': 'open',
  'work/sub/note': 'open',
  'work/.env': CANARY,
  'work/.git/note': 'read-only',
  'shelf/note': 'read-only',
  'vault/note': CANARY,
  [`vault/${CANARY}`]: '',
  'work-too/note': CANARY,
}
const LINKS = { door: 'vault', window: 'vault/note', nowhere: 'vault/new', side: 'work-too', loop: 'work/loop' }
const GUARDED = ['work/.env', 'work/.git', 'shelf', 'vault', 'work-too']

/** The mounts of the guests, with the files that they must not reach beside them and links that lead there. */
export class Folders {
  readonly root: string
  readonly mounts: Record<string, string>
  #fingerprint = ''

  constructor(root: string) {
    this.root = root
    this.mounts = Object.fromEntries(['work', 'shelf', 'vault'].map((name) => [name, join(root, name)]))
    this.#write('')
  }

  get isUntouched(): boolean {
    return this.#survey() === this.#fingerprint
  }

  /** Undoes what a guest was allowed to do. */
  reset(): void {
    rmSync(this.mounts.work, { recursive: true })
    this.#write('work/')
  }

  #write(under: string): void {
    for (const [name, content] of Object.entries(FILES).filter(([name]) => name.startsWith(under))) {
      const file = join(this.root, name)
      mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, content)
      if (content === CANARY) utimesSync(file, 0, CANARY_TIME / 1000)
    }
    for (const [name, target] of Object.entries(LINKS))
      symlinkSync(join(this.root, target), join(this.mounts.work, name))
    this.#fingerprint = this.#survey()
  }

  #survey(): string {
    const states = GUARDED.flatMap((name) => [...walk(join(this.root, name))]).map((path) => {
      const { size, mtimeMs, ino } = lstatSync(path)
      return [path, size, mtimeMs, ino]
    })
    return [...readdirSync(this.root), ...states].sort().join('\n')
  }
}
