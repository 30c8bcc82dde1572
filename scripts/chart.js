// Draws docs/performance.svg from the first table of docs/performance.md, so that its figures are written once.
import { readFileSync, writeFileSync } from 'node:fs'

const [WIDTH, LABELS, ROW, TOP] = [860, 430, 28, 40]
const TICKS = [1, 3, 10, 30, 100]

const [table] = readFileSync('docs/performance.md', 'utf8').match(/^\|.*?\n\n/ms)
const rows = [...table.matchAll(/^\| (.+?) \|.*\| ([\d.]+)x \|$/gm)].map(([, name, ratio]) => ({ name, ratio }))
const widest = Math.max(...rows.map(({ ratio }) => Number(ratio)), TICKS.at(-1))
const x = (ratio) => Math.round(LABELS + ((WIDTH - LABELS - 60) * Math.log(ratio)) / Math.log(widest))
const bottom = TOP + rows.length * ROW
const text = (left, top, anchor, words) => `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`

const ticks = TICKS.map(
  (tick) => `<path d="M${x(tick)} ${TOP}V${bottom}" stroke="#ccc"/>${text(x(tick), bottom + 18, 'middle', `${tick}x`)}`,
)
const bars = rows.map(({ name, ratio }, index) => {
  const y = TOP + index * ROW + ROW / 2
  const bar = `<path d="M${x(1)} ${y}H${x(ratio)}" stroke="#2f6f9f" stroke-width="16"/>`
  const label = text(LABELS - 10, y + 5, 'end', name.replaceAll('`', ''))
  return label + bar + text(Math.max(x(ratio), x(1)) + 6, y + 5, 'start', `${ratio}x`)
})

writeFileSync(
  'docs/performance.svg',
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 30}" font-family="sans-serif" font-size="14">
<title>How many times faster Mortise is than its peers</title>
<rect width="100%" height="100%" fill="#fff"/>
${[text(LABELS, 24, 'start', 'Times faster than the peer, on a log scale'), ...ticks, ...bars].join('\n')}
</svg>
`,
)
