package abi

import _ "unsafe" // for go:linkname

// A per-call plugin goes back to its snapshot only if its memory has not grown, and is otherwise made anew at a
// hundred times the cost. This much is added beforehand, and is not touched until it is needed.
const headroom = 1 << 20

//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) uintptr

// The end of what the runtime has taken. It knows the end of the memory apart from this.
//
//go:linkname bloc runtime.bloc
var bloc uintptr

func init() {
	systemstack(func() {
		if sbrk(headroom) != 0 {
			bloc -= headroom
		}
	})
}
