/** Ids are keys of tables and parts of messages, so a plugin may not choose how much room they take. */
export const MAX_ID_LENGTH = 200

const ID = /^[\w-]+(\.[\w-]+)*$/
const PATTERN = /^([\w-]+\/)?([\w-]+\.)*([\w-]+|\*)$/

/** Whether this is a capability id or a topic: words of letters, digits, `_` and `-`, joined by dots. */
export function isId(text: string): boolean {
  return text.length <= MAX_ID_LENGTH && ID.test(text)
}

/** Whether this is an id, `*`, or an id followed by `.*`. Each may come after a plugin's name and a slash. */
export function isPattern(text: string): boolean {
  return text.length <= MAX_ID_LENGTH && PATTERN.test(text)
}

/**
 * Whether a pattern stands for a name. The star reaches to any depth.
 *
 * @example
 * matches('agent.*', 'agent.step.started') // true
 * matches('customer_42/*', 'customer_42/transform.run') // true
 */
export function matches(pattern: string, name: string): boolean {
  return pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : pattern === name
}

/** Whether a pattern stands for every name that another does. A star comes only last, so this is the same test. */
export const covers: (pattern: string, other: string) => boolean = matches
