package mortise

var phases = map[string]handler{}

// OnConfigure is given the configuration: first before the plugin starts, then at each change. An error rejects it.
//
//	mortise.OnConfigure(func(next Config) error { config = next; return nil })
func OnConfigure[C any](handle func(C) error) {
	phases["configure"] = typed("The configuration", silent(handle))
}

// OnInit is given the first configuration in place of [OnConfigure], for a plugin that tells the two apart.
func OnInit[C any](handle func(C) error) {
	phases["init"] = typed("The configuration", silent(handle))
}

// OnStart runs before the first call. An error keeps the plugin from starting.
//
//	mortise.OnStart(func() error { return timer.Every("sweep", time.Minute, nil) })
func OnStart(handle func() error) {
	phases["start"] = withoutInput(handle)
}

// OnHealth runs when the host checks on the plugin. An error means unhealthy.
func OnHealth(handle func() error) {
	phases["health"] = withoutInput(handle)
}

// OnStop runs before the plugin is unloaded.
func OnStop(handle func() error) {
	phases["stop"] = withoutInput(handle)
}

// OnSave gives the state to hand to the next instance, at a swap or a retirement.
//
//	mortise.OnSave(func() (int, error) { return count, nil })
func OnSave[S any](handle func() (S, error)) {
	phases["save"] = func(Value) (any, error) { return handle() }
}

// OnRestore is given what the last instance saved, before the plugin starts.
//
//	mortise.OnRestore(func(saved int) error { count = saved; return nil })
func OnRestore[S any](handle func(S) error) {
	phases["restore"] = typed("The saved state", silent(handle))
}

func withoutInput(handle func() error) handler {
	return func(Value) (any, error) { return nil, handle() }
}

func enterPhase(phase string, input Value) (any, error) {
	if phase == "init" && phases[phase] == nil {
		phase = "configure"
	}
	if handle := phases[phase]; handle != nil {
		return handle(input)
	}
	return nil, nil
}
