package main

import (
	"math/rand/v2"

	"mortise"
)

// request is the input of every action but echo.
type request struct {
	Capability, Topic       string
	Input, Payload          mortise.Value
	Calls                   []request
	Times, Take, Iterations *int
	Bytes                   int
	mortise.Fault
}

func run(name string, input mortise.Value) (any, error) {
	switch name {
	case "echo":
		var value any
		err := input.Decode(&value)
		return value, err
	case "count":
		count++
		return count, nil
	case "panic":
		panic("probe panicked")
	case "random":
		return rand.Float64(), nil
	case "config":
		return config, nil
	case "seen":
		return seen, nil
	}

	var r request
	if err := input.Decode(&r); err != nil {
		return nil, err
	}
	switch name {
	case "call", "repeat":
		return r.attempt(func() (any, error) { return mortise.Call[any](r.Capability, r.Input) }), nil
	case "emit":
		return r.attempt(func() (any, error) { return nil, mortise.Emit(r.Topic, r.Payload) }), nil
	case "dispatch":
		return r.attempt(r.dispatch), nil
	case "parallel":
		return r.parallel(), nil
	case "fail":
		return nil, &r.Fault
	case "spin":
		for i := 0; r.Iterations == nil || i < *r.Iterations; i++ {
		}
		return nil, nil
	case "hog":
		hoard := make([]byte, r.Bytes)
		for i := 0; i < len(hoard); i += 4096 {
			hoard[i] = 1
		}
		return len(hoard), nil
	}
	return nil, mortise.Errorf("no-action", "The probe cannot %s.", name)
}

// outcome is a result as a value, so that a test sees the fault as the guest did.
func outcome(value any, err error) object {
	if err != nil {
		return object{"ok": false, "fault": err}
	}
	return object{"ok": true, "value": value}
}

// attempt gives the outcome of one try or, with Times, a tally of that many.
func (r request) attempt(once func() (any, error)) object {
	if r.Times == nil {
		return outcome(once())
	}
	var faults int
	var last any
	for range *r.Times {
		value, err := once()
		if last = outcome(value, err); err != nil {
			faults++
		}
	}
	return object{"faults": faults, "last": last}
}

func (r request) dispatch() (any, error) {
	replies, err := mortise.Dispatch[any](r.Topic, r.Payload)
	outcomes := make([]object, len(replies))
	for i, reply := range replies {
		if outcomes[i] = outcome(reply.Value, nil); reply.Fault != nil {
			outcomes[i] = outcome(nil, reply.Fault)
		}
		outcomes[i]["listener"] = reply.Listener
	}
	return outcomes, err
}

func (r request) parallel() []object {
	take := len(r.Calls)
	if r.Take != nil {
		take = *r.Take
	}
	var outcomes []object
	end := func(index int, value any, err error) {
		if len(outcomes) < take {
			outcomes = append(outcomes, outcome(value, err))
			outcomes[len(outcomes)-1]["index"] = index
		}
	}

	open := map[mortise.Ticket]int{}
	for index, call := range r.Calls {
		if ticket, err := mortise.Begin(call.Capability, call.Input); err != nil {
			end(index, nil, err)
		} else {
			open[ticket] = index
		}
	}
	cancelOnceTaken := func() {
		if len(outcomes) == take {
			for ticket := range open {
				ticket.Cancel()
			}
		}
	}
	cancelOnceTaken()
	for ticket, result := range mortise.Results[any]() {
		end(open[ticket], result.Output, result.Err)
		delete(open, ticket)
		cancelOnceTaken()
	}
	return outcomes
}
