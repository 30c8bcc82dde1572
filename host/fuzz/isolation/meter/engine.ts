import { assemble } from '../tools.ts'

const PROBES = {
  try: '(func try catch_all end)',
  try_table: '(func try_table end)',
  multimemory: '(memory 0) (memory 0)',
  'extended-const': '(global i32 (i32.add (i32.const 0) (i32.const 0)))',
  'tail-call': '(func return_call 0)',
}

export type Feature = keyof typeof PROBES

/** Which of the features that the meter supports, and that not every engine has, this one has. */
export async function engineFeatures(): Promise<Feature[]> {
  const features: Feature[] = []
  for (const [name, fields] of Object.entries(PROBES)) {
    if (WebAssembly.validate(await assemble(`(module ${fields})`))) features.push(name as Feature)
  }
  return features
}
