// Command jq is a plugin that runs jq programs.
package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"mortise"
)

const defaultLimit = 10_000

type plugin struct {
	// Compiling costs more than most runs, and a caller tends to use a few programs over and over.
	compiled map[string]*gojq.Code
}

// The most programs that are kept compiled, and the longest that is.
const maxCompiled, maxCompiledLength = 64, 4096

func init() {
	Provide(plugin{compiled: map[string]*gojq.Code{}})
}

func main() {}

func (p plugin) Run(input RunInput) (output RunOutput, err error) {
	var names []string
	var values []any
	for _, name := range slices.Sorted(maps.Keys(input.Variables)) {
		names = append(names, "$"+strings.TrimPrefix(name, "$"))
		values = append(values, toJq(input.Variables[name]))
	}
	code, err := p.compile(input.Query, names)
	if err != nil {
		return output, err
	}

	limit := defaultLimit
	if input.Limit != nil {
		limit = int(*input.Limit)
	}
	for results := code.Run(toJq(input.Input), values...); ; {
		result, more := results.Next()
		err, failed := result.(error)
		switch {
		case !more, failed && isPlainHalt(err):
			return output, nil
		case failed:
			return output, mortise.Errorf("query-failed", "The query failed: %w", err)
		case len(output.Results) == limit:
			output.Truncated = true
			return output, nil
		}
		output.Results = append(output.Results, fromJq(result))
	}
}

func (p plugin) compile(source string, variables []string) (*gojq.Code, error) {
	key := fmt.Sprintf("%q%s", variables, source)
	if code := p.compiled[key]; code != nil {
		return code, nil
	}
	query, err := gojq.Parse(source)
	if syntax := new(gojq.ParseError); errors.As(err, &syntax) {
		return nil, mortise.Errorf("bad-query", "The query is not valid jq at byte %d: %w", syntax.Offset, err)
	}
	var code *gojq.Code
	if err == nil {
		code, err = gojq.Compile(query, gojq.WithVariables(variables))
	}
	if err != nil {
		return nil, mortise.Errorf("bad-query", "The query is not valid jq: %w", err)
	}
	if len(p.compiled) == maxCompiled {
		clear(p.compiled)
	}
	if len(key) <= maxCompiledLength {
		p.compiled[key] = code
	}
	return code, nil
}

// isPlainHalt tells halt, which only ends the output, from halt_error.
func isPlainHalt(err error) bool {
	var halt *gojq.HaltError
	return errors.As(err, &halt) && halt.ExitCode() == 0
}
