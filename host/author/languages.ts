import { Fault } from '../wire/fault.ts'
import type { Language } from './language.ts'

/** Each language's folder, by its name on the command line. TypeScript is asked last, as all have a package.json. */
export const LANGUAGES = { rust: 'rust', go: 'go', ts: 'typescript' } as const

export type LanguageName = keyof typeof LANGUAGES

export async function loadLanguage(name: LanguageName): Promise<Language> {
  return (await import(`./${LANGUAGES[name]}/index.ts`)).default
}

/** The language that a project is written in. */
export async function detectLanguage(dir: string): Promise<Language> {
  for (const name of Object.keys(LANGUAGES) as LanguageName[]) {
    const language = await loadLanguage(name).catch(() => undefined)
    if (language?.detect(dir)) return language
  }
  throw new Fault('invalid-plugin', `${dir} holds no Rust, Go or TypeScript project. Make one with mortise new.`)
}
