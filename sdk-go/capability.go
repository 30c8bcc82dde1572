package mortise

var (
	capabilities = map[string]handler{}
	fallback     func(id string, input Value) (any, error)
)

// Provide sets the handler of a capability in the manifest. The generated Provide calls it for each that has schemas.
//
//	mortise.Provide("stats.mean", func(samples []float64) (float64, error) { ... })
func Provide[I, O any](id string, handle func(I) (O, error)) {
	capabilities[id] = typed("The input of "+id, handle)
}

// Fallback sets the handler of every capability that has none of its own.
//
//	mortise.Fallback(func(id string, input mortise.Value) (any, error) {
//		return mortise.Call[mortise.Value]("upstream/"+id, input)
//	})
func Fallback(handle func(id string, input Value) (any, error)) {
	fallback = handle
}

func invoke(id string, input Value) (any, error) {
	if handle := capabilities[id]; handle != nil {
		return handle(input)
	}
	if fallback != nil {
		return fallback(id, input)
	}
	return nil, Errorf("no-handler", "%s is in the manifest, but has no handler. Provide one in init, as main never runs.", id)
}
