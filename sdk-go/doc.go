// Package mortise is the SDK for plugins in Go.
//
// A plugin is a main package that registers its handlers in init. Its main is never run.
//
//	func init() {
//		mortise.Provide("shout.run", func(text string) (string, error) {
//			return strings.ToUpper(text), nil
//		})
//	}
//
//	func main() {}
//
// Handlers run one at a time. Goroutines work, but only while a handler is running, and a call to the host holds them
// all up: [Begin] makes calls in parallel.
//
// Values travel as encoding/json would map them, by the same tags, except that []byte and time.Time are themselves and
// a nil slice or map is an empty one. In an any, a value is nil, bool, int64, uint64 (from 2^63 up), float64, string,
// []byte, time.Time, []any or map[string]any.
package mortise
