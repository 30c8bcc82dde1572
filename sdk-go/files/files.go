// Package files reaches the mounts that the plugin is granted, with one host call for each operation.
// Package os reaches the same files through WASI.
//
// A path starts with the name of its mount:
//
//	text, err := files.ReadText("workspace/README.md")
package files

import "mortise"

// Type is what lies at a path.
type Type string

// The types of entry.
const (
	File      Type = "file"
	Directory Type = "directory"
	Other     Type = "other"
)

// Mount is a folder that the plugin may use.
type Mount struct {
	Name     string `json:"name"`
	Writable bool   `json:"writable"`
}

// Entry is one name in a folder.
type Entry struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Info describes a path.
type Info struct {
	Type Type  `json:"type"`
	Size int64 `json:"size"`
	// Modified is in milliseconds since 1970.
	Modified float64 `json:"modified"`
}

// Mounts lists the mounts.
func Mounts() ([]Mount, error) {
	return mortise.Call[[]Mount]("fs.mounts", nil)
}

// Read reads a whole file.
func Read(path string) ([]byte, error) {
	return mortise.Call[[]byte]("fs.read", map[string]any{"path": path})
}

// ReadText reads a whole file of UTF-8.
func ReadText(path string) (string, error) {
	return mortise.Call[string]("fs.read", map[string]any{"path": path, "encoding": "utf8"})
}

// ReadAt reads up to length bytes from an offset.
func ReadAt(path string, offset int64, length int) ([]byte, error) {
	return mortise.Call[[]byte]("fs.read", map[string]any{"path": path, "offset": offset, "length": length})
}

// Write makes or replaces a file.
func Write(path string, data []byte) error {
	return mortise.Do("fs.write", map[string]any{"path": path, "data": data})
}

// WriteAt writes at an offset, and leaves the rest of the file.
func WriteAt(path string, offset int64, data []byte) error {
	return mortise.Do("fs.write", map[string]any{"path": path, "data": data, "offset": offset})
}

// Append writes at the end of a file.
func Append(path string, data []byte) error {
	return mortise.Do("fs.write", map[string]any{"path": path, "data": data, "append": true})
}

// List reads a folder.
func List(path string) ([]Entry, error) {
	return mortise.Call[[]Entry]("fs.list", map[string]any{"path": path})
}

// Stat describes a path.
func Stat(path string) (Info, error) {
	return mortise.Call[Info]("fs.stat", map[string]any{"path": path})
}

// Mkdir makes a folder.
func Mkdir(path string) error {
	return mortise.Do("fs.mkdir", map[string]any{"path": path})
}

// Truncate sets the size of a file.
func Truncate(path string, size int64) error {
	return mortise.Do("fs.truncate", map[string]any{"path": path, "size": size})
}

// Rename moves a file or folder.
func Rename(from, to string) error {
	return mortise.Do("fs.rename", map[string]any{"from": from, "to": to})
}

// Remove deletes a file or an empty folder.
func Remove(path string) error {
	return mortise.Do("fs.remove", map[string]any{"path": path})
}

// RemoveAll deletes a path and all that is under it.
func RemoveAll(path string) error {
	return mortise.Do("fs.remove", map[string]any{"path": path, "recursive": true})
}
