package wire

import (
	"bytes"
	"fmt"
	"math"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// reader takes tokens from the front of one value.
type reader struct {
	rest []byte
	size int
}

// peek is msgp.NextType, which takes a date that ends its input for an unknown extension.
func (r *reader) peek() msgp.Type {
	token := msgp.NextType(r.rest)
	if token == msgp.ExtensionType {
		if _, _, err := msgp.ReadTimeBytes(r.rest); err == nil {
			return msgp.TimeType
		}
	}
	return token
}

// shares says whether a string or bytes may point into the input. One that is most of it is spared a copy, and a
// small one, which a plugin may keep for long, does not hold on to the rest.
func (r *reader) shares(piece []byte) bool {
	return len(piece) > r.size/2
}

func (r *reader) string() (string, error) {
	text, rest, err := msgp.ReadStringZC(r.rest)
	if r.rest = rest; r.shares(text) {
		return unsafe.String(&text[0], len(text)), err
	}
	return string(text), err
}

func (r *reader) bytes() ([]byte, error) {
	data, rest, err := msgp.ReadBytesZC(r.rest)
	if r.rest = rest; r.shares(data) {
		return data[:len(data):len(data)], err
	}
	return bytes.Clone(data), err
}

// length reads the header of a list or map. Each item takes a byte at least, so no header can claim much memory.
func (r *reader) length(header func([]byte) (uint32, []byte, error)) (int, error) {
	n, rest, err := header(r.rest)
	if r.rest = rest; err == nil && int64(n) > int64(len(rest)) {
		return 0, msgp.ErrShortBytes
	}
	return int(n), err
}

// untyped reads a value as the Go type that it has in an any.
func (r *reader) untyped() (value any, err error) {
	switch r.peek() {
	case msgp.StrType:
		return r.string()
	case msgp.BinType:
		return r.bytes()
	case msgp.NilType:
		r.rest = r.rest[1:]
	case msgp.BoolType:
		value, r.rest, err = msgp.ReadBoolBytes(r.rest)
	case msgp.IntType:
		value, r.rest, err = msgp.ReadInt64Bytes(r.rest)
	case msgp.Float32Type, msgp.Float64Type:
		value, r.rest, err = msgp.ReadFloat64Bytes(r.rest)
	case msgp.UintType:
		n, rest, err := msgp.ReadUint64Bytes(r.rest)
		if r.rest = rest; n > math.MaxInt64 {
			return n, err
		}
		return int64(n), err
	case msgp.TimeType:
		date, rest, err := msgp.ReadTimeBytes(r.rest)
		r.rest = rest
		return date.UTC(), err
	case msgp.ArrayType:
		return r.list()
	case msgp.MapType:
		return r.object()
	default:
		err = fmt.Errorf("found %s, which is not a value", r.found())
	}
	return value, err
}

func (r *reader) list() ([]any, error) {
	n, err := r.length(msgp.ReadArrayHeaderBytes)
	items := make([]any, n)
	for i := range items {
		if items[i], err = r.untyped(); err != nil {
			return nil, underIndex(i, err)
		}
	}
	return items, err
}

func (r *reader) object() (map[string]any, error) {
	n, err := r.length(msgp.ReadMapHeaderBytes)
	entries := make(map[string]any, n)
	for range n {
		key, err := r.string()
		if err != nil {
			return nil, err
		}
		if entries[key], err = r.untyped(); err != nil {
			return nil, underKey(key, err)
		}
	}
	return entries, err
}

// found names the next token, for a message.
func (r *reader) found() string {
	switch r.peek() {
	case msgp.StrType:
		return "a string"
	case msgp.BinType:
		return "bytes"
	case msgp.BoolType:
		return "a boolean"
	case msgp.IntType, msgp.UintType, msgp.Float32Type, msgp.Float64Type:
		return "a number"
	case msgp.TimeType:
		return "a date"
	case msgp.ArrayType:
		return "a list"
	case msgp.MapType:
		return "a map"
	case msgp.InvalidType:
		return "broken MessagePack"
	}
	return "a MessagePack extension"
}
