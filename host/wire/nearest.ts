import { distance } from 'fastest-levenshtein'

/** Names are short. Comparing a longer one would only let its author choose how long the host works. */
const MAX_LENGTH = 200

/** The known names that a mistyped one most likely meant, best first. */
export function nearest(name: string, known: Iterable<string>, count = 3): string[] {
  if (name.length > MAX_LENGTH) return []
  const reach = Math.max(2, Math.floor(name.length / 3))
  return [...known]
    .map((candidate) => ({ candidate, away: distance(name.toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ away }) => away <= reach)
    .sort((a, b) => a.away - b.away)
    .slice(0, count)
    .map(({ candidate }) => candidate)
}

/** A sentence to end a message with, or nothing when no name is near. */
export function suggest(name: string, known: Iterable<string>): string {
  const names = nearest(name, known)
  return names.length ? ` Did you mean ${names.join(' or ')}?` : ''
}
