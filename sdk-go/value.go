package mortise

import (
	"github.com/tinylib/msgp/msgp"

	"mortise/internal/abi"
	"mortise/internal/wire"
)

// Value is a value that has not been decoded, and that can be sent on as it is. The zero Value is null.
//
//	var page struct{ Title string }
//	err := value.Decode(&page)
type Value struct {
	data []byte
}

var null = msgp.AppendNil(nil)

// Decode reads the value into what target points at.
func (v Value) Decode(target any) error {
	return wire.Decode(v.encoded(), target)
}

// IsNull reports whether the value is null.
func (v Value) IsNull() bool {
	return msgp.IsNil(v.encoded())
}

// MarshalMsg appends the value's MessagePack to out. Any type with this method is sent by it.
func (v Value) MarshalMsg(out []byte) ([]byte, error) {
	return append(out, v.encoded()...), nil
}

// UnmarshalMsg takes one value from the front of data, and returns the rest. Any type with this method is read by it.
func (v *Value) UnmarshalMsg(data []byte) ([]byte, error) {
	rest, err := msgp.Skip(data)
	v.data = data[:len(data)-len(rest)]
	return rest, err
}

func (v Value) encoded() []byte {
	if v.data == nil {
		return null
	}
	return v.data
}

func received(value abi.Value) Value {
	if !value.JSON {
		return Value{value.Data}
	}
	data, err := wire.FromJSON(value.Data)
	if err != nil {
		panic("the host sent broken JSON: " + err.Error())
	}
	return Value{data}
}

// decode reads a value as a T. If it is none, the fault has the code and says what was being read.
func decode[T any](value Value, code, what string) (decoded T, err error) {
	if err := value.Decode(&decoded); err != nil {
		return decoded, Errorf(code, "%s does not fit its Go type: %w", what, err)
	}
	return decoded, nil
}

// buffer is room for one outgoing value at a time, so that most calls allocate none.
type buffer struct {
	spare []byte
}

// A buffer that has grown larger is left to the collector, as it would count against the memory limit for good.
const maxSpare = 256 << 10

func (b *buffer) encode(value any) ([]byte, error) {
	// Another goroutine may encode meanwhile, and must then find no room.
	room := b.spare
	b.spare = nil
	data, err := wire.Append(room, value)
	if err != nil {
		return nil, Errorf("unsendable", "The value cannot be sent: %w", err)
	}
	return data, nil
}

func (b *buffer) reuse(data []byte) {
	if cap(data) <= maxSpare {
		b.spare = data[:0]
	}
}
