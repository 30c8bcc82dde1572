/** The words of any name, in lower case. The first starts with a letter, so that they join into an identifier. */
function words(name: string): string[] {
  const found = name.match(/[A-Z]{2,}(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+/g) ?? ['unnamed']
  return (/^\d/.test(found[0]) ? ['n', ...found] : found).map((word) => word.toLowerCase())
}

/** `max-tokens` and `maxTokens` as `MaxTokens`. Only ASCII letters and digits are kept. */
export function pascalCase(name: string): string {
  return words(name)
    .map((word) => word[0].toUpperCase() + word.slice(1))
    .join('')
}

/** `max-tokens` and `maxTokens` as `max_tokens`. Only ASCII letters and digits are kept. */
export function snakeCase(name: string): string {
  return words(name).join('_')
}

/** Hands out each name once: a name that is reserved or already taken gets a number. */
export function uniqueNames(reserved: Iterable<string> = []): (wanted: string) => string {
  const lastNumber = new Map([...reserved].map((name) => [name, 1]))
  return (wanted) => {
    let name = wanted
    let number = lastNumber.get(wanted) ?? 1
    while (lastNumber.has(name)) name = `${wanted}${++number}`
    lastNumber.set(wanted, number).set(name, name === wanted ? number : 1)
    return name
  }
}

/** The lines of a description, whatever ends them, with no control character that could end a comment early. */
export function commentLines(description = ''): string[] {
  const text = description.trim()
  return text
    ? text.split(/\r\n|[\n\r\u2028\u2029]/).map((line) => line.replace(/[\p{Cc}\p{Cf}]/gu, ' ').trimEnd())
    : []
}
