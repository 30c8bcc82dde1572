// Package wire turns Go values into the contract's values and back.
//
// msgp reads and writes each token. The mapping onto Go types is here, because it has to agree with the manifest's
// schemas: a nil slice is an empty list, and a number fits any numeric type that holds it exactly.
package wire

import (
	"cmp"
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tinylib/msgp/msgp"
)

// The host takes nothing deeper, and without a bound a value that contains itself would overflow the stack.
const maxDepth = 128

// form is how a type travels, where its kind alone does not say.
type form int

const (
	byKind form = iota
	asBytes
	asDate
	asMsgp
	asText
)

// plan is what is worked out once for each type.
type plan struct {
	write, read form
	elem        *plan
	fields      []field
}

type field struct {
	key                 string
	index               []int
	tagged              bool
	omitEmpty, omitZero bool
	plan                *plan
}

var (
	plans    = map[reflect.Type]*plan{}
	planning sync.Mutex
)

func planOf(t reflect.Type) *plan {
	planning.Lock()
	defer planning.Unlock()
	return makePlan(t)
}

func makePlan(t reflect.Type) *plan {
	if known := plans[t]; known != nil {
		return known
	}
	p := &plan{
		write: formOf[msgp.Marshaler, encoding.TextMarshaler](t),
		read:  formOf[msgp.Unmarshaler, encoding.TextUnmarshaler](t),
	}
	plans[t] = p
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		p.elem = makePlan(t.Elem())
	case reflect.Struct:
		p.fields = fieldsOf(t)
	}
	return p
}

func formOf[Msgp, Text any](t reflect.Type) form {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[time.Time]():
		return asDate
	case pointer.Implements(reflect.TypeFor[Msgp]()):
		return asMsgp
	case pointer.Implements(reflect.TypeFor[Text]()):
		return asText
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return asBytes
	}
	return byKind
}

// fieldsOf reads json tags, so that types written for encoding/json travel as they are. A mortise tag gives a key
// that a json tag cannot spell.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	// Embedded structs whose fields are not promoted, since they are named or left out as a whole.
	var whole [][]int
	for _, f := range reflect.VisibleFields(t) {
		if slices.ContainsFunc(whole, func(outer []int) bool { return within(f.Index, outer) }) {
			continue
		}
		tag := f.Tag.Get("json")
		options := strings.Split(tag, ",")
		if f.Anonymous && options[0] == "" && isStruct(f.Type) {
			continue
		}
		if f.Anonymous {
			whole = append(whole, f.Index)
		}
		if !f.IsExported() || tag == "-" {
			continue
		}
		key, exact := f.Tag.Lookup("mortise")
		if !exact {
			key = cmp.Or(options[0], f.Name)
		}
		omitEmpty, omitZero := slices.Contains(options[1:], "omitempty"), slices.Contains(options[1:], "omitzero")
		fields = append(fields, field{key, f.Index, exact || options[0] != "", omitEmpty, omitZero, makePlan(f.Type)})
	}
	return fields
}

func within(index, outer []int) bool {
	return len(index) > len(outer) && slices.Equal(index[:len(outer)], outer)
}

func isStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}
