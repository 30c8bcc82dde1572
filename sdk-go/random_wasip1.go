package mortise

import (
	randv1 "math/rand"
	"math/rand/v2"
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

// Neither package has a public way to replace the generator behind its top-level functions.

//go:linkname globalV1 math/rand.globalRandGenerator
var globalV1 atomic.Pointer[randv1.Rand]

//go:linkname globalV2 math/rand/v2.globalRand
var globalV2 *rand.Rand

func init() {
	// Other packages may draw numbers as they are initialised, when the host takes no calls yet.
	var seed [32]byte
	for i := range seed {
		seed[i] = byte(rand.Uint32())
	}
	random.seed(seed)

	globalV1.Store(randv1.New(&random))
	globalV2 = rand.New(&random)
}
