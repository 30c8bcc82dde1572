package mortise

import "mortise/internal/abi"

// handler is what the host's call comes to, whatever its author's types.
type handler func(input Value) (any, error)

var replies buffer

func init() {
	abi.Serve = serve
}

func serve(export abi.Export, name string, input, meta abi.Value) ([]byte, *abi.Fault) {
	defer reportPanic()
	random.forget()

	var output any
	var err error
	switch export {
	case abi.Invoke:
		output, err = invoke(name, received(input))
	case abi.Lifecycle:
		output, err = enterPhase(name, received(input))
	case abi.OnEvent:
		output, err = deliver(name, received(input), received(meta))
	}
	if err != nil {
		return nil, outgoingFault(err)
	}
	reply, err := replies.encode(output)
	if err != nil {
		return nil, outgoingFault(err)
	}
	// Nothing else writes to this buffer before the host has read it and called again.
	replies.reuse(reply)
	return reply, nil
}

// typed makes a handler of a function of its author's own types. A fault calls its input what.
func typed[I, O any](what string, handle func(I) (O, error)) handler {
	return func(value Value) (any, error) {
		input, err := decode[I](value, "bad-input", what)
		if err != nil {
			return nil, err
		}
		return handle(input)
	}
}

// silent gives null as the reply of a function that has none.
func silent[I any](handle func(I) error) func(I) (any, error) {
	return func(input I) (any, error) { return nil, handle(input) }
}
