package mortise

import (
	"iter"

	"mortise/internal/abi"
)

var requests buffer

// Call calls a capability that the manifest lists under uses, and waits for its output.
//
//	html, err := mortise.Call[string]("markdown.render", map[string]any{"text": "# Hi"})
func Call[O any](capability string, input any) (output O, err error) {
	value, err := send(capability, input, abi.Call)
	if err != nil {
		return output, err
	}
	return decode[O](received(value), "bad-output", "The output of "+capability)
}

// Do is [Call] for a capability whose output is of no use.
//
//	err := mortise.Do("audit_sink.record", entry)
func Do(capability string, input any) error {
	_, err := send(capability, input, abi.Call)
	return err
}

// Ticket stands for a call that has begun. One that is still open when the handler returns is cancelled.
type Ticket uint32

// Begin starts a call without waiting for it. [Results] gives its output.
//
//	for _, city := range cities {
//		ticket, err := mortise.Begin("weather.now", city)
//		...
//	}
func Begin(capability string, input any) (Ticket, error) {
	ticket, err := send(capability, input, abi.Begin)
	return Ticket(ticket), err
}

// Cancel gives up on the call, so that [Results] never gives it.
func (t Ticket) Cancel() {
	abi.Cancel(uint32(t))
}

// Result is how a begun call ended.
type Result[O any] struct {
	Output O
	Err    error
}

// Results waits for the begun calls, and gives each as it ends, until none is open. Those that are left after a break
// stay open. For calls with outputs of several types, O is [Value].
//
//	for ticket, result := range mortise.Results[Forecast]() {
func Results[O any]() iter.Seq2[Ticket, Result[O]] {
	return func(yield func(Ticket, Result[O]) bool) {
		for {
			ticket, value, fault, ok := abi.Next()
			if !ok {
				return
			}
			result := Result[O]{Err: receivedFault(fault)}
			if fault == nil {
				result.Output, result.Err = decode[O](received(value), "bad-output", "The output of a begun call")
			}
			if !yield(Ticket(ticket), result) {
				return
			}
		}
	}
}

// send encodes a value for one of the host's functions.
func send[R any](name string, value any, host func(string, []byte) (R, *abi.Fault)) (result R, err error) {
	data, err := requests.encode(value)
	if err != nil {
		return result, err
	}
	result, fault := host(wellFormed(name), data)
	requests.reuse(data)
	return result, receivedFault(fault)
}
