package abi

import "unsafe"

//go:wasmimport mortise:plugin/registry@0.1.0 call
//go:noescape
func call(capability string, json bool, data *byte, length uint32, out unsafe.Pointer)

//go:wasmimport mortise:plugin/registry@0.1.0 begin
//go:noescape
func begin(capability string, json bool, data *byte, length uint32, out unsafe.Pointer)

//go:wasmimport mortise:plugin/registry@0.1.0 next
//go:noescape
func next(out unsafe.Pointer)

// Cancel gives up on a begun call.
//
//go:wasmimport mortise:plugin/registry@0.1.0 cancel
func Cancel(ticket uint32)

//go:wasmimport mortise:plugin/bus@0.1.0 emit
//go:noescape
func emit(topic string, json bool, data *byte, length uint32, out unsafe.Pointer)

//go:wasmimport mortise:plugin/bus@0.1.0 dispatch
//go:noescape
func dispatch(topic string, json bool, data *byte, length uint32, out unsafe.Pointer)

// Results are written to the goroutine's stack, which cannot move meanwhile: cabi_realloc never grows it.

// Call calls a capability and waits for its result.
func Call(capability string, input []byte) (Value, *Fault) {
	hold()
	defer release()
	var out result
	call(capability, false, unsafe.SliceData(input), uint32(len(input)), unsafe.Pointer(&out))
	return out.lift()
}

// Begin starts a call, and returns its ticket.
func Begin(capability string, input []byte) (uint32, *Fault) {
	hold()
	defer release()
	var out result
	begin(capability, false, unsafe.SliceData(input), uint32(len(input)), unsafe.Pointer(&out))
	return *success[uint32](&out), out.liftFault()
}

// Next waits for whichever begun call ends next. It is not ok when none is open.
func Next() (ticket uint32, output Value, fault *Fault, ok bool) {
	hold()
	defer release()
	var out finished
	next(unsafe.Pointer(&out))
	if out.some {
		output, fault = out.result.lift()
	}
	return out.ticket, output, fault, out.some
}

// Emit queues an event.
func Emit(topic string, payload []byte) *Fault {
	hold()
	defer release()
	var out result
	emit(topic, false, unsafe.SliceData(payload), uint32(len(payload)), unsafe.Pointer(&out))
	return out.liftFault()
}

// Dispatch runs an event's listeners, and returns their replies.
func Dispatch(topic string, payload []byte) (Value, *Fault) {
	hold()
	defer release()
	var out result
	dispatch(topic, false, unsafe.SliceData(payload), uint32(len(payload)), unsafe.Pointer(&out))
	return out.lift()
}
