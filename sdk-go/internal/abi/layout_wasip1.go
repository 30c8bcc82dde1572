package abi

import (
	"runtime"
	"unsafe"
)

// The contract's types as they lie in memory, where an address has 32 bits and a Go pointer has 64.

type span struct {
	address, length uint32
}

type value struct {
	json bool
	data span
}

type fault struct {
	code, message span
	hasDetails    bool
	details       value
	transient     bool
}

// result has room for a fault, which is the largest thing that it holds.
type result struct {
	failed bool
	fault  fault
}

type finished struct {
	some   bool
	ticket uint32
	result result
}

// Garbage that is left from values this large would not fit beside another in the default 64 MiB.
const collectBefore = 6 << 20

func success[T any](r *result) *T {
	return (*T)(unsafe.Pointer(&r.fault))
}

func spanOf(data []byte) span {
	return span{uint32(uintptr(unsafe.Pointer(unsafe.SliceData(data)))), uint32(len(data))}
}

func (s span) view() []byte {
	return unsafe.Slice(at[byte](uintptr(s.address)), s.length)
}

func (v value) lift() Value {
	if v.data.length >= collectBefore {
		runtime.GC()
	}
	return Value{append([]byte{}, v.data.view()...), v.json}
}

func (r *result) liftFault() *Fault {
	if !r.failed {
		return nil
	}
	f := r.fault
	lifted := &Fault{Code: string(f.code.view()), Message: string(f.message.view()), Transient: f.transient}
	if f.hasDetails {
		lifted.Details = f.details.lift()
	}
	return lifted
}

func (r *result) lift() (Value, *Fault) {
	if r.failed {
		return Value{}, r.liftFault()
	}
	return success[value](r).lift(), nil
}
