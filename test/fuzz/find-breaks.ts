// Makes each break in turn, and runs the whole fuzzer on it with no hint of where to look.
// Usage: node test/fuzz/find-breaks.ts [WORDS IN THE NAME OF A BREAK]
import { BREAKS, changesOf, fuzzCopy } from './breaks.ts'

const FLAGS = ['--seed', '1', '--runs', '50000']

console.log('| Break | Found at case | Kind | What the fuzzer says |\n| --- | --- | --- | --- |')
for (const one of BREAKS.filter(([name]) => name.includes(process.argv[2] ?? ''))) {
  const [name, , , sign] = one
  const { breach } = await fuzzCopy(changesOf(one), FLAGS)
  const isFound = breach && sign.test(breach.message)
  if (!isFound) process.exitCode = 1
  const words = breach?.message.split('\n')[0].slice(0, 120) ?? ''
  console.log(`| ${name} | ${isFound ? breach.number : 'NOT FOUND'} | ${breach?.kind ?? ''} | ${words} |`)
}
