/** A passage ends at a heading, at the first blank line after this many characters, or at three times as many. */
const LENGTH = 600
/** BM25's usual constants: how soon repeats of a word stop counting, and how much a passage's length counts. */
const K1 = 1.2
const B = 0.75
/** Each word costs a scan of all the text. Of a longer query, the longest words say most. */
const MAX_WORDS = 6

export interface Passage {
  path: string
  line: number
  text: string
  /** In lower case. */
  folded: string
}

export function passagesOf(path: string, content: string): Passage[] {
  const parts: { line: number; text: string }[] = []
  let afterBlank = false
  for (const [at, raw] of content.split('\n').entries()) {
    const text = raw.trimEnd()
    const last = parts.at(-1)
    const room = LENGTH * (afterBlank ? 1 : 3) - text.length
    afterBlank = !text
    if (last && text[0] !== '#' && last.text.length < room) last.text += `\n${text}`
    else {
      for (let from = 0; from < text.length; from += LENGTH * 3) {
        parts.push({ line: at + 1, text: text.slice(from, from + LENGTH * 3).toWellFormed() })
      }
    }
  }
  return parts.map(({ line, text }) => ({ path, line, text: text.trim(), folded: text.toLowerCase() }))
}

/** How many words of the text start with this one. Scripts without letter case often have no spaces either. */
function occurrences(text: string, word: string): number {
  let count = 0
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
    const before = text[at - 1] ?? ' '
    if (before === before.toUpperCase()) count++
  }
  return count
}

/** The best passages by BM25. A scan by the engine's own search costs less than an index. */
export function rank(passages: Passage[], query: string, limit: number): (Passage & { score: number })[] {
  const average = passages.reduce((sum, { folded }) => sum + folded.length, 0) / passages.length
  const scores = new Map<Passage, number>()
  const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu))]
  for (const word of words.sort((a, b) => b.length - a.length).slice(0, MAX_WORDS)) {
    const having = passages.filter(({ folded }) => folded.includes(word))
    const hits = having
      .map((passage) => ({ passage, count: occurrences(passage.folded, word) }))
      .filter((hit) => hit.count)
    const rarity = Math.log(1 + (passages.length - hits.length + 0.5) / (hits.length + 0.5))
    for (const { passage, count } of hits) {
      const weight = (count * (K1 + 1)) / (count + K1 * (1 - B + (B * passage.folded.length) / average))
      scores.set(passage, (scores.get(passage) ?? 0) + rarity * weight)
    }
  }
  const best = [...scores].sort((a, b) => b[1] - a[1]).slice(0, limit)
  return best.map(([passage, score]) => ({ ...passage, score }))
}
