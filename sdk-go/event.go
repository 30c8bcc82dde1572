package mortise

import "mortise/internal/abi"

// Event is an event with a payload of type P.
type Event[P any] struct {
	Topic   string
	Payload P
	Meta
}

// Meta is what the host says of an event.
type Meta struct {
	ID      string `json:"id"`
	Source  string `json:"source"`
	TraceID string `json:"traceId"`
	// ParentID is the event in whose course this one was emitted, if there is one.
	ParentID string `json:"parentId"`
}

// Reply is one listener's answer to [Dispatch]. Fault is nil if it succeeded.
type Reply[R any] struct {
	Listener string `json:"listener"`
	Value    R      `json:"value"`
	Fault    *Fault `json:"fault"`
}

var listeners routes[func(topic string, payload, meta Value) (any, error)]

// On listens to the topics that match a pattern, which the manifest lists under listens. An event goes to the first
// listener that matches.
//
//	mortise.On("task.*", func(event mortise.Event[Task]) error { return kv.Set(event.Payload.ID, event.Topic) })
func On[P any](pattern string, listen func(Event[P]) error) {
	Answer(pattern, silent(listen))
}

// Answer is [On] for a listener that replies to whoever dispatched the event.
//
//	mortise.Answer("poll.opened", func(mortise.Event[any]) (string, error) { return "aye", nil })
func Answer[P, R any](pattern string, listen func(Event[P]) (R, error)) {
	listeners.add(pattern, func(topic string, payload, meta Value) (_ any, err error) {
		event := Event[P]{Topic: topic}
		if event.Payload, err = decode[P](payload, "bad-input", "The payload of "+topic); err != nil {
			return nil, err
		}
		if err := meta.Decode(&event.Meta); err != nil {
			return nil, err
		}
		return listen(event)
	})
}

// Emit queues an event for its listeners, and returns at once.
//
//	err := mortise.Emit("notes.saved", note)
func Emit(topic string, payload any) error {
	_, err := send(topic, payload, func(topic string, data []byte) (struct{}, *abi.Fault) {
		return struct{}{}, abi.Emit(topic, data)
	})
	return err
}

// Dispatch runs an event's listeners in order, and returns their replies.
//
//	votes, err := mortise.Dispatch[string]("poll.opened", question)
func Dispatch[R any](topic string, payload any) ([]Reply[R], error) {
	output, err := send(topic, payload, abi.Dispatch)
	if err != nil {
		return nil, err
	}
	return decode[[]Reply[R]](received(output), "bad-output", "A reply to "+topic)
}

func deliver(topic string, payload, meta Value) (any, error) {
	switch topic {
	case "hook.before":
		return runHook(before, "input", payload)
	case "hook.after":
		return runHook(after, "output", payload)
	}
	if listen, ok := listeners.find(topic); ok {
		return listen(topic, payload, meta)
	}
	return nil, nil
}
