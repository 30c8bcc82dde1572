// Package shared is the context that plugins share, in sections that are granted with context:read:SECTION and
// context:write:SECTION.
//
//	plan, err := shared.Get[[]string]("plan")
//	_, err = shared.SetIf("plan", append(plan.Value, step), plan.Version)
package shared

import "mortise"

// Section is a section's value at one version.
type Section[V any] struct {
	Version int `json:"version"`
	Value   V   `json:"value"`
}

// Change is one write to a section.
type Change[V any] struct {
	Section[V]
	Writer string `json:"writer"`
	// At is in milliseconds since 1970.
	At float64 `json:"at"`
}

// Get reads a section.
func Get[V any](section string) (Section[V], error) {
	return mortise.Call[Section[V]]("context.get", map[string]any{"section": section})
}

// Set writes a section, and returns its new version.
func Set(section string, value any) (int, error) {
	return set(map[string]any{"section": section, "value": value})
}

// SetIf is [Set] for a section that is still at the version. Otherwise [mortise.Code] of its error is "conflict".
func SetIf(section string, value any, version int) (int, error) {
	return set(map[string]any{"section": section, "value": value, "ifVersion": version})
}

// History lists the writes to a section, oldest first.
func History[V any](section string) ([]Change[V], error) {
	return mortise.Call[[]Change[V]]("context.history", map[string]any{"section": section})
}

func set(input map[string]any) (int, error) {
	written, err := mortise.Call[Section[any]]("context.set", input)
	return written.Version, err
}
