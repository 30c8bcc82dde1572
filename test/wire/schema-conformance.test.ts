import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { decode, encode } from '../../host/wire/codec.ts'
import { Fault } from '../../host/wire/fault.ts'
import { type Check, loadCheck } from '../../host/wire/schema.ts'
import { generateCheck } from '../../host/wire/schema-compiler.ts'
import { conformance } from '../support/conformance.ts'

const folder = conformance('json-schema')

test.skipIf(!folder)('the JSON Schema test suite', async () => {
  const wrong = []
  const refused = {}
  let right = 0
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
    for (const { description, schema, tests } of JSON.parse(readFileSync(`${folder}/${file}`, 'utf8'))) {
      let check: Check
      try {
        check = await loadCheck(generateCheck(schema))
      } catch (error) {
        if (!(error instanceof Fault)) throw error
        const reason = /expected (.*), received/.exec(error.message)[1]
        refused[reason] = (refused[reason] ?? 0) + tests.length
        continue
      }
      for (const { description: name, data, valid } of tests) {
        const problems = check(decode(encode(data, 'input'), 'input'))
        if (valid ? problems === undefined : problems?.length > 0) right++
        else wrong.push(`${file}: ${description}: ${name}`)
      }
    }
  }
  expect({ right, wrong, refused }).toEqual({
    right: 1233,
    wrong: [],
    refused: {
      // These refer to documents on a server, and nothing is ever fetched.
      'a reference to a part of this schema': 13,
      'either "contains" or "unevaluatedItems" in one schema': 17,
    },
  })
})
