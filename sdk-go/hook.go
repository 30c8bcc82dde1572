package mortise

// Request is a call that is about to run.
type Request[I any] struct {
	Capability string `json:"capability"`
	Caller     string `json:"caller"`
	Input      I      `json:"input"`
}

// Response is a call that has run.
type Response[I, O any] struct {
	Request[I]
	Output O `json:"output"`
}

// Verdict is a hook's decision. The zero Verdict changes nothing.
type Verdict struct {
	vetoes, replaces bool
	value            any
}

// Pass lets the call go on as it is.
func Pass() Verdict { return Verdict{} }

// Replace puts a value in place of the input in [Before], or of the output in [After].
func Replace(value any) Verdict { return Verdict{replaces: true, value: value} }

// Veto fails the call. So does an error from the hook.
func Veto(reason string) Verdict { return Verdict{vetoes: true, value: wellFormed(reason)} }

var before, after routes[handler]

// Before hooks the calls that match a pattern, which the manifest lists under hooks, before they run. A call goes to
// the first hook that matches.
//
//	mortise.Before("notes.delete", func(call mortise.Request[any]) (mortise.Verdict, error) {
//		return mortise.Veto(call.Caller + " may not delete notes"), nil
//	})
func Before[I any](pattern string, hook func(Request[I]) (Verdict, error)) {
	before.add(pattern, typed("The hooked call", hook))
}

// After is [Before] for calls that have run.
//
//	mortise.After("notes.read", func(call mortise.Response[any, string]) (mortise.Verdict, error) {
//		return mortise.Replace(redact(call.Output)), nil
//	})
func After[I, O any](pattern string, hook func(Response[I, O]) (Verdict, error)) {
	after.add(pattern, typed("The hooked call", hook))
}

// runHook answers with a replacement under key.
func runHook(hooks routes[handler], key string, payload Value) (any, error) {
	var call Request[Value]
	if err := payload.Decode(&call); err != nil {
		return nil, err
	}
	hook, ok := hooks.find(call.Capability)
	if !ok {
		return nil, nil
	}
	decision, err := hook(payload)
	switch verdict, _ := decision.(Verdict); {
	case verdict.vetoes:
		return map[string]any{"veto": verdict.value}, err
	case verdict.replaces:
		return map[string]any{key: verdict.value}, err
	}
	return nil, err
}
