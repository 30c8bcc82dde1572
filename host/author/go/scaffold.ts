import { readFileSync } from 'node:fs'
import { COMPONENTIZER } from '../componentize.ts'
import type { Project, Scaffold } from '../language.ts'
import { shipped } from '../tools.ts'

const MAIN_GO = `package main

// plugin has a method for each capability in the manifest. Their types are in generated.go.
type plugin struct{}

func (plugin) Greet(input GreetInput) (GreetOutput, error) {
	return GreetOutput{Greeting: "Hello, " + input.Name + "!"}, nil
}

func init() {
	Provide(plugin{})
}

// The host calls the handlers, and never main.
func main() {}
`

const ofSdk = (file: string): string => readFileSync(shipped('sdk-go', file), 'utf8')

/** Go wants a module to list what its dependencies need too. The suffix lets it be named like a standard package. */
function goMod(name: string): string {
  const sdk = ofSdk('go.mod')
  const indirect = Array.from(sdk.matchAll(/\S+ v\d\S*/g), ([module]) => `\t${module} // indirect`)
  return `module ${name}-plugin

${/^go \S+/m.exec(sdk)?.[0]}

require mortise v0.0.0

require (
${indirect.sort().join('\n')}
)

replace mortise => ./node_modules/mortise/sdk-go
`
}

export function scaffold({ manifest }: Project): Scaffold {
  return {
    files: { 'go.mod': goMod(manifest.name), 'go.sum': ofSdk('go.sum'), 'main.go': MAIN_GO },
    tools: [COMPONENTIZER],
    ignore: [],
  }
}
