// Changes to the text of mortise.yaml, which leave what its owner wrote as it is.
import { isDeepStrictEqual } from 'node:util'
import { type Document, isMap, isScalar, isSeq, parse, parseDocument, visit, type YAMLMap, type YAMLSeq } from 'yaml'
import { Fault } from '../../wire/fault.ts'

export interface Written {
  name: string
  path: string
  source: string
  grant: string[]
}

const BY_HAND = 'Other parts of the file share it through an anchor or an alias. Write it out in full first.'

/** Changes the entry at an index or, without one, adds an entry. */
export function withEntry(text: string, index: number | undefined, { grant, ...fields }: Written): string {
  return edit(text, (document, plugins) => {
    if (index === undefined) plugins.add(document.createNode({}))
    const entry = plugins.items.at(index ?? -1)
    if (!isMap(entry) || entry.anchor)
      throw new Fault('invalid-input', `The entry of ${fields.name} is kept. ${BY_HAND}`)
    for (const [key, value] of Object.entries(fields)) if (entry.get(key) !== value) entry.set(key, value)
    setGrants(document, entry, grant)
  })
}

export const withoutEntry = (text: string, index: number): string => edit(text, (_, plugins) => plugins.delete(index))

/** A list with an anchor is other plugins' too, and they must not gain what this one is granted. */
function setGrants(document: Document, entry: YAMLMap, grants: string[]): void {
  const list = entry.get('grant')
  if (isDeepStrictEqual(entry.toJS(document).grant ?? [], grants)) return
  if (!isSeq(list)) {
    entry.set('grant', document.createNode(grants))
    return
  }
  if (list.anchor) throw new Fault('invalid-input', `The grants of ${entry.get('name')} are kept. ${BY_HAND}`)
  const written = (words: string): unknown => list.items.find((item) => isScalar(item) && item.value === words)
  list.items = grants.map((words) => written(words) ?? document.createNode(words))
}

function edit(original: string, change: (document: Document, plugins: YAMLSeq) => void): string {
  const [bom] = /^\uFEFF?/.exec(original) as string[]
  const before = original.slice(bom.length).replace(/\r\n?/g, '\n')
  const document: Document = parseDocument(before)
  const listed = document.get('plugins', true)
  const plugins = isSeq(listed) ? listed : (document.createNode([]) as YAMLSeq)
  if (isScalar(listed)) plugins.commentBefore = [listed.commentBefore, listed.comment].filter(Boolean).join('\n')
  if (isScalar(document.contents)) {
    const { commentBefore, comment } = document.contents
    document.contents = Object.assign(document.createNode({}), { commentBefore, comment })
  }
  if (plugins !== listed) document.set('plugins', plugins)
  if (plugins.items.length === 0) plugins.flow = false
  change(document, plugins)
  visit(document, {
    Alias(_, alias): void {
      if (!alias.resolve(document)) throw new Fault('invalid-input', `&${alias.source} is kept. ${BY_HAND}`)
    },
  })
  const dash = /^plugins:.*\n(?: *(?:#.*)?\n)*( *)- /m.exec(before)?.[1].length ?? 2
  const printed = document.toString({ lineWidth: 0, indentSeq: dash > 0, indent: Math.max(2, dash) })
  return bom + respaced(printed, before).replaceAll('\n', original.includes('\r\n') ? '\r\n' : '\n')
}

/** The printer has its own taste in spaces. A line that it changed in nothing else goes back to how it was written. */
function respaced(printed: string, before: string): string {
  const keyOf = (line: string): string => line.search(/\S/) + line.replace(/\s+/g, '')
  const lines = new Map(before.split('\n').map((line) => [keyOf(line), line]))
  const respelled = printed.replace(/^.+$/gm, (line) => lines.get(keyOf(line)) ?? line)
  // It also sets the file's last comment apart.
  const text = respelled.replace(/\n(\n#.*)/g, (apart, close) => (before.includes(apart) ? apart : close))
  return isDeepStrictEqual(parseDocument(text).toJS(), parse(printed)) ? text : printed
}
