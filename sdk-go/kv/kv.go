// Package kv is the plugin's own storage, which outlives its instances. It needs the permission kv.
package kv

import "mortise"

// Get reads a key. One that is not there, or holds null, is not found.
//
//	note, found, err := kv.Get[Note]("notes/7")
func Get[V any](key string) (value V, found bool, err error) {
	stored, err := mortise.Call[*V]("kv.get", map[string]any{"key": key})
	if err != nil || stored == nil {
		return value, false, err
	}
	return *stored, true, nil
}

// Set writes a key.
func Set(key string, value any) error {
	return mortise.Do("kv.set", map[string]any{"key": key, "value": value})
}

// Delete removes a key, if it is there.
func Delete(key string) error {
	return mortise.Do("kv.delete", map[string]any{"key": key})
}

// Query chooses a page of keys. The zero Query is the first page of all.
type Query struct {
	Prefix string `json:"prefix,omitzero"`
	// After is the last key of the page before.
	After string `json:"after,omitzero"`
	Limit int    `json:"limit,omitzero"`
}

// Entry is a key and its value.
type Entry[V any] struct {
	Key   string `json:"key"`
	Value V      `json:"value"`
}

// Page is some entries, in the order of their keys, and whether more follow.
type Page[V any] struct {
	Entries []Entry[V] `json:"entries"`
	More    bool       `json:"more"`
}

// List reads a page of entries.
//
//	page, err := kv.List[Note](kv.Query{Prefix: "notes/", Limit: 20})
func List[V any](query Query) (Page[V], error) {
	return mortise.Call[Page[V]]("kv.list", query)
}

// Batch is operations that take effect together or not at all. The zero Batch is empty.
//
//	applied, err := new(kv.Batch).Check("stock", 3).Set("stock", 2).Apply()
type Batch struct {
	operations []map[string]any
}

// Check lets the batch apply only if the key holds the value. A key that is not there holds nil.
func (b *Batch) Check(key string, value any) *Batch {
	return b.add(map[string]any{"op": "check", "key": key, "value": value})
}

// Set adds a write.
func (b *Batch) Set(key string, value any) *Batch {
	return b.add(map[string]any{"op": "set", "key": key, "value": value})
}

// Delete adds a removal.
func (b *Batch) Delete(key string) *Batch {
	return b.add(map[string]any{"op": "delete", "key": key})
}

// Apply runs the batch, and reports whether every check held.
func (b *Batch) Apply() (bool, error) {
	return mortise.Call[bool]("kv.batch", map[string]any{"operations": b.operations})
}

func (b *Batch) add(operation map[string]any) *Batch {
	b.operations = append(b.operations, operation)
	return b
}
