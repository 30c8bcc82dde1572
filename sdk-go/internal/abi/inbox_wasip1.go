package abi

import "unsafe"

// The inbox is where the host puts what it sends. It lies outside the Go heap, since cabi_realloc may call no import
// and has little fuel, and the heap's allocator may run the collector, which reads the clock.
var inbox struct {
	// The runtime has started. What the WASI adapter allocates before that is its own for good.
	open bool
	// How many goroutines have yet to copy something out. The host counts as one while the guest is not running.
	holds int
	used  uintptr
	// The last of the blocks that were too large for small.
	large uintptr
	small [16 << 10]uint64
}

// block heads the memory of one large allocation. Its size keeps what follows aligned.
type block struct {
	previous, size uintptr
}

func init() {
	inbox.open = true
	hold()
}

// The runtime takes the heap's own pages from this allocator, so a freed block is there for either to use.

//go:linkname memAlloc runtime.memAlloc
func memAlloc(size uintptr) uintptr

//go:linkname memFree runtime.memFree
func memFree(address, size uintptr)

// Code on the system stack never yields to the scheduler, which reads the clock too.
//
//go:linkname systemstack runtime.systemstack
//go:noescape
func systemstack(func())

// Trap ends the instance.
//
//go:linkname Trap runtime.abort
func Trap()

//go:wasmexport cabi_realloc
//go:nosplit
func realloc(old, oldSize, _, size uint32) (address uint32) {
	if old != 0 && size <= oldSize {
		return old
	}
	systemstack(func() {
		address = uint32(allocate(uintptr(size)))
		if old != 0 {
			copy(span{address, size}.view(), span{old, oldSize}.view())
		}
	})
	return address
}

// allocate aligns to 8 bytes, which is the most that the canonical ABI asks for.
func allocate(size uintptr) uintptr {
	size = (size + 7) &^ 7
	if inbox.open && size <= unsafe.Sizeof(inbox.small)-inbox.used {
		inbox.used += size
		return uintptr(unsafe.Pointer(&inbox.small)) + inbox.used - size
	}
	size += unsafe.Sizeof(block{})
	address := memAlloc(size)
	if address == 0 {
		Trap()
	}
	if inbox.open {
		*at[block](address) = block{inbox.large, size}
		inbox.large = address
	}
	return address + unsafe.Sizeof(block{})
}

// hold keeps what the host is about to send, until release.
func hold() {
	inbox.holds++
}

func release() {
	systemstack(func() {
		if inbox.holds--; inbox.holds > 0 {
			return
		}
		inbox.used = 0
		for inbox.large != 0 {
			last := *at[block](inbox.large)
			memFree(inbox.large, last.size)
			inbox.large = last.previous
		}
	})
}

func at[T any](address uintptr) *T {
	return (*T)(unsafe.Add(nil, address))
}
