package mortise

import (
	"math/rand/v2"
	"sync"
)

// callSource is the generator behind math/rand and math/rand/v2. A per-call plugin starts every call from the same
// memory, so it takes a seed from the host at its first use in each call.
type callSource struct {
	lock   sync.Mutex
	seeded bool
	state  rand.ChaCha8
}

var random callSource

func (s *callSource) seed(seed [32]byte) {
	s.state.Seed(seed)
	s.seeded = true
}

func (s *callSource) forget() {
	s.seeded = false
}

func (s *callSource) Uint64() uint64 {
	s.lock.Lock()
	defer s.lock.Unlock()
	if !s.seeded {
		seed, err := Call[[]byte]("random.bytes", map[string]any{"length": 32})
		if err != nil {
			panic(err)
		}
		s.seed([32]byte(seed))
	}
	return s.state.Uint64()
}

func (s *callSource) Int63() int64 {
	return int64(s.Uint64() >> 1)
}

// Seed does nothing, like math/rand's own since Go 1.24.
func (s *callSource) Seed(int64) {}
