import * as v from 'valibot'
import type { ServiceCall } from '../../kernel/calls/registry.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import type { Release } from '../../kernel/plugins/release.ts'
import { type Awaitable, after } from '../../wire/awaitable.ts'
import { shape } from '../../wire/shape.ts'
import { denial, failure } from '../faults.ts'
import { type FileSystem, MAX_PATH_LENGTH, type Place } from './file-system.ts'

const PATH = v.pipe(
  v.string(),
  v.maxLength(MAX_PATH_LENGTH),
  v.check((path) => !/[\0\\]/.test(path), 'a path with / between its parts, such as workspace/notes.md'),
)
const BYTES = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
const FLAG = v.nullish(v.boolean())
const AT = v.object({ path: PATH })
const READ = v.object({
  path: PATH,
  offset: v.nullish(BYTES),
  length: v.nullish(BYTES),
  encoding: v.nullish(v.picklist(['utf8', 'utf-8'])),
})
const WRITE = v.object({
  path: PATH,
  data: v.union([v.string(), v.instance(Uint8Array)]),
  offset: v.nullish(BYTES),
  append: FLAG,
})

type Access = 'read' | 'write'

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

export function serveFs({ registry }: Kernel, files: FileSystem): void {
  const needOf = (access: Access, mount: string, from: Release): string =>
    files.isPrivate(from, mount) ? mount : `fs:${access}:${mount}`

  function serve<Input extends Record<string, unknown>>(
    id: string,
    access: Access,
    input: v.GenericSchema<Input>,
    run: (places: Place[], input: Input) => Awaitable<unknown>,
  ): void {
    const fields = id === 'fs.rename' ? ['from', 'to'] : ['path']
    const pathsOf = (input: Input): string[] => fields.map((field) => input[field] as string)
    registry.serve<Input>(id, {
      effects: access,
      input: shape(input),
      needs: (input, call) =>
        pathsOf(input).map((path) => needOf(access, placeOf(path, access, call).mount, call.from)),
      waits: access === 'write' && files.waits,
      run(input, call): Awaitable<unknown> {
        const places = pathsOf(input).map((path) => placeOf(path, access, call))
        return after(run(places, input), (result) => result ?? null)
      },
    })
  }

  registry.serve('fs.mounts', {
    effects: 'read',
    run: (_, { from }) =>
      files.mountsOf(from).flatMap((name) => {
        const writable = from.allows(needOf('write', name, from))
        return writable || from.allows(needOf('read', name, from)) ? { name, writable } : []
      }),
  })

  serve('fs.read', 'read', READ, ([place], { offset, length, encoding }) => {
    const bytes = files.read(place, offset ?? 0, length ?? Infinity)
    return encoding ? textOf(bytes, place) : bytes
  })
  serve('fs.list', 'read', AT, ([place]) => files.list(place))
  serve('fs.stat', 'read', AT, ([place]) => files.stat(place))
  serve('fs.write', 'write', WRITE, ([place], { data, offset, append }) => {
    const bytes = typeof data === 'string' ? encoder.encode(data) : data
    const at = append ? 'end' : (offset ?? undefined)
    return at === undefined ? files.replace(place, bytes) : files.patch(place, bytes, at)
  })
  serve('fs.mkdir', 'write', AT, ([place]) => files.mkdir(place))
  serve('fs.truncate', 'write', v.object({ path: PATH, size: BYTES }), ([place], { size }) =>
    files.truncate(place, size),
  )
  serve('fs.rename', 'write', v.object({ from: PATH, to: PATH }), ([from, to]) => {
    // Otherwise the right to write in one mount would give the right to read it, through another.
    if (from.mount !== to.mount) throw failure('EXDEV', `${from.path} cannot be moved to another mount. Copy it.`)
    return files.rename(from, to)
  })
  serve('fs.remove', 'write', v.object({ path: PATH, recursive: FLAG }), ([place], { recursive }) =>
    files.remove(place, recursive ?? false),
  )
}

/** `..` is worked out here, by the words alone, so the file system never sees one. */
function placeOf(path: string, access: Access, call: ServiceCall): Place {
  const [mount, ...rest] = path.split('/')
  const refuse = (reason: string): Error => denial(call, `fs:${access}:${mount}`, `${access} ${path}: ${reason}`)
  if (/^\.{0,2}$|:/.test(mount)) throw refuse("a path starts with a mount's name, as in workspace/notes.md.")
  const parts: string[] = []
  for (const part of rest) {
    if (part === '..' && parts.pop() === undefined) throw refuse('it leads out of its mount.')
    if (part !== '..' && part !== '.' && part !== '') parts.push(part)
  }
  return { owner: call.from, path, mount, parts, refuse }
}

function textOf(bytes: Uint8Array, { path }: Place): string {
  try {
    return decoder.decode(bytes)
  } catch {
    throw failure('EILSEQ', `${path} is not UTF-8 text, or the range cuts a character in two. Read it as bytes.`)
  }
}
