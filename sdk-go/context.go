package mortise

// CallContext is what the host knows of the running call.
type CallContext struct {
	// Plugin is the name that the operator gave this plugin.
	Plugin  string `json:"plugin"`
	Caller  string `json:"caller"`
	TraceID string `json:"traceId"`
	// Deadline is when the call times out, in milliseconds since 1970, or zero if it never does.
	Deadline float64 `json:"deadline"`
	// Values are those that the embedder passed with the call.
	Values        map[string]any `json:"values"`
	ConfigVersion int            `json:"configVersion"`
}

// Context asks the host about the running call.
//
//	call, err := mortise.Context()
func Context() (CallContext, error) {
	return Call[CallContext]("call.context", nil)
}

// Progress tells the caller how far the running call has come.
//
//	err := mortise.Progress(map[string]any{"done": 3, "of": 10})
func Progress(value any) error {
	return Do("call.progress", value)
}

// GetConfig asks the host for the configuration, for a plugin that does not keep it with [OnConfigure].
//
//	config, err := mortise.GetConfig[Config]()
func GetConfig[C any]() (C, error) {
	return Call[C]("config.get", nil)
}
