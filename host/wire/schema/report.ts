import { clip, describe, MAX_PROBLEMS, type Problem } from '../problem.ts'

/** What generated code notes of a mismatch. Most belong to an alternative and are dropped, so the words come later. */
export interface Failure {
  path: string
  /** Missing from the entries that ajv adds itself, which only repeat that something below failed. */
  expected?: string
  value: unknown
  /** What to say of the value, where `describe` would miss the point. */
  received?: string
  /** Why each alternative of an anyOf or a oneOf failed. */
  branches?: Failure[][]
}

export function problemsOf(failures: Failure[]): Problem[] {
  const problems = new Map<string, Problem>()
  for (const failure of failures) {
    if (problems.size >= MAX_PROBLEMS) break
    for (const problem of explain(failure)) problems.set(`${problem.path} ${problem.expected}`, problem)
  }
  return [...problems.values()].slice(0, MAX_PROBLEMS)
}

function explain({ path, expected, value, received, branches }: Failure): Problem[] {
  if (branches) return closest(clip(path, 1000), branches.map(problemsOf))
  return expected === undefined ? [] : [{ path: clip(path, 1000), expected, received: received ?? describe(value) }]
}

/** The alternative that was most likely meant: one that took the value's type, with the fewest complaints inside it. */
function closest(path: string, branches: Problem[][]): Problem[] {
  const inside = branches.filter((problems) => problems.every((problem) => problem.path !== path))
  const candidates =
    inside.length > 0 ? inside : branches.map((all) => all.filter((it) => it.path === path).slice(0, 1))
  const fewest = Math.min(...candidates.map((problems) => problems.length))
  const tied = candidates.filter((problems) => problems.length === fewest)
  const [first, ...rest] = tied[0] as [Problem, ...Problem[]]
  const alike = tied.flatMap((problems) => problems.filter((problem) => problem.path === first.path))
  const expected = clip([...new Set(alike.map((problem) => problem.expected))].join(' or '), 300)
  return [{ ...first, expected }, ...rest]
}
