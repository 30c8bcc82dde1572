const UNSEEN = new Set(['script', 'style', 'svg', 'template'])
const BLOCK = /^(p|div|br|hr|li|tr|h[1-6]|pre|title|section|article|header|footer|nav|table|blockquote|dt|dd)$/
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: ' ' }))

function decode(text: string): string {
  return text.replace(/&(#x[\da-f]{1,5}|#\d{1,6}|[a-z]{2,4});/gi, (whole, name: string) =>
    name[0] === '#' ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES.get(name) ?? whole),
  )
}

/** What a reader would see of a page, with the address of each link after its text. */
export function textOfHtml(html: string): string {
  const tag = /<!--|<(\/?)([a-z!?][^\s<>/]*)(?=[\s/>])([^<>]*)>/gi
  const pieces: string[] = []
  let from = 0
  let link = ''
  let preformatted = false
  const skipPast = (end: RegExp): void => {
    end.lastIndex = from
    from = tag.lastIndex = end.test(html) ? end.lastIndex : html.length
  }
  for (let found = tag.exec(html); found; found = tag.exec(html)) {
    const text = html.slice(from, found.index)
    pieces.push(preformatted ? text : text.replace(/\s+/g, ' '))
    from = tag.lastIndex
    const [, closes, written, attributes] = found
    const name = written?.toLowerCase()
    if (!name) skipPast(/-->/g)
    else if (UNSEEN.has(name) && !closes && !attributes.endsWith('/')) skipPast(new RegExp(`</${name}\\s*>`, 'gi'))
    else if (BLOCK.test(name)) pieces.push('\n')
    else if (name === 'td' || name === 'th') pieces.push(' ')
    else if (name === 'a') {
      if (closes && link) pieces.push(` (${link})`)
      link = /\bhref=["']([^"'#][^"']*)/i.exec(attributes)?.[1] ?? ''
    }
    if (name === 'pre') preformatted = !closes
  }
  const lines = decode(pieces.join('') + html.slice(from)).split('\n')
  return lines.flatMap((line) => line.trimEnd() || []).join('\n')
}
