// Package abi is the canonical ABI of the plugin world in wit/plugin.wit.
//
// All that it hands to its callers is their own, on the Go heap.
package abi

// Value is the contract's value. What a guest sends is always MessagePack.
type Value struct {
	Data []byte
	JSON bool
}

// Fault is the contract's fault. Details.Data is nil when there are none.
type Fault struct {
	Code, Message string
	Details       Value
	Transient     bool
}

// Export names one of the guest's three functions.
type Export int

// The functions of the guest interface.
const (
	Lifecycle Export = iota
	Invoke
	OnEvent
)

// Serve answers the host. The reply must stay as it is until the host calls again.
var Serve func(export Export, name string, input, meta Value) ([]byte, *Fault)
