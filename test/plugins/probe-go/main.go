// The probe that test/plugins/README.md specifies. This file is what the host calls, and actions.go what that does.
package main

import (
	"strings"

	"mortise"
)

const seenLimit = 1000

type object = map[string]any

type action struct {
	Run   string
	Input given
}

// given tells an input of null from none.
type given struct {
	mortise.Value
	present bool
}

func (g *given) UnmarshalMsg(data []byte) ([]byte, error) {
	g.present = true
	return g.Value.UnmarshalMsg(data)
}

type settings struct {
	Phases, Events, Hooks map[string]action
}

var (
	count      int
	config     mortise.Value
	configured settings
	seen       []object
)

func init() {
	mortise.Fallback(func(id string, input mortise.Value) (any, error) {
		return run(id[strings.LastIndex(id, ".")+1:], input)
	})
	mortise.Answer("*", onEvent)
	mortise.Before("*", func(call mortise.Request[mortise.Value]) (mortise.Verdict, error) {
		return onHook("before", call.Capability, call.Input), nil
	})
	mortise.After("*", func(call mortise.Response[mortise.Value, mortise.Value]) (mortise.Verdict, error) {
		return onHook("after", call.Capability, call.Output), nil
	})

	mortise.OnInit(func(next mortise.Value) error { return configure("init", next) })
	mortise.OnConfigure(func(next mortise.Value) error { return configure("configure", next) })
	mortise.OnStart(func() error { return configured.enter("start") })
	mortise.OnHealth(func() error { return configured.enter("health") })
	mortise.OnStop(func() error { return configured.enter("stop") })
	mortise.OnSave(func() (int, error) {
		err := configured.enter("save")
		return count, err
	})
	mortise.OnRestore(func(saved int) error {
		count = saved
		return configured.enter("restore")
	})
}

func main() {}

func see(entry object) {
	seen = append(seen[max(0, len(seen)+1-seenLimit):], entry)
}

// perform runs the action, if there is one.
func (a action) perform(defaultInput mortise.Value) (any, error) {
	if a.Run == "" {
		return nil, nil
	}
	if a.Input.present {
		return run(a.Run, a.Input.Value)
	}
	return run(a.Run, defaultInput)
}

func (s settings) enter(phase string) error {
	see(object{"kind": "phase", "phase": phase})
	_, err := s.Phases[phase].perform(mortise.Value{})
	return err
}

func configure(phase string, next mortise.Value) error {
	var brought settings
	if err := next.Decode(&brought); err != nil {
		return err
	}
	if err := brought.enter(phase); err != nil {
		return err
	}
	config, configured = next, brought
	return nil
}

func onEvent(event mortise.Event[mortise.Value]) (any, error) {
	meta := object{"id": event.ID, "source": event.Source, "traceId": event.TraceID, "parentId": nil}
	if event.ParentID != "" {
		meta["parentId"] = event.ParentID
	}
	see(object{"kind": "event", "topic": event.Topic, "payload": event.Payload, "meta": meta})
	return configured.Events[event.Topic].perform(event.Payload)
}

func onHook(when, capability string, value mortise.Value) mortise.Verdict {
	see(object{"kind": "hook", "when": when, "capability": capability, "value": value})
	hook := configured.Hooks[when]
	switch result, err := hook.perform(mortise.Value{}); {
	case err != nil:
		return mortise.Veto(err.Error())
	case hook.Run == "echo":
		return mortise.Replace(result)
	}
	return mortise.Pass()
}
