import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder, testHost } from '../support/host.ts'

/** The journal of a host that does `work` and closes. */
export async function recorded(work, { record = {}, ...options } = {}) {
  const file = record.file ?? join(tempFolder(), 'run.jsonl')
  const host = await testHost({ ...options, record: { ...record, file } })
  await work(host)
  await host.close()
  return file
}

/** Each line as `jq` sees it. The header is the first, so an entry's number is its index. */
export const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

export function edit(file, change) {
  const lines = linesOf(file)
  change(lines)
  writeFileSync(file, lines.map((line) => `${JSON.stringify(line)}\n`).join(''))
}

/** The lines of the first call to a capability. */
export function callIn(lines, name) {
  const enter = lines.find((line) => line.type === 'enter' && line.name === name)
  const own = (type) => lines.filter((line) => line.type === type && line.id === enter.id)
  return { enter, asks: own('ask'), exit: own('exit')[0] }
}
