//go:build !wasip1

package abi

// These let an editor, go vet and go test work on a plugin's source, where there is no host.

func noHost() *Fault {
	return &Fault{Code: "unavailable", Message: "There is no Mortise host here. Run the plugin that mortise build makes."}
}

// Call is a variable so that the SDK's own tests can stand in for the host.
var Call = func(string, []byte) (Value, *Fault) { return Value{}, noHost() }

func Begin(string, []byte) (uint32, *Fault)   { return 0, noHost() }
func Next() (uint32, Value, *Fault, bool)     { return 0, Value{}, nil, false }
func Cancel(uint32)                           {}
func Emit(string, []byte) *Fault              { return noHost() }
func Dispatch(string, []byte) (Value, *Fault) { return Value{}, noHost() }
func Trap()                                   { panic("trap") }
