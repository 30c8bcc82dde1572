package wire

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"
)

var errTooDeep = errors.New("the value contains itself, or is nested more than 128 levels deep")

// Append adds a value's MessagePack to out.
func Append(out []byte, value any) ([]byte, error) {
	out, err := appendAny(out, value, 0)
	if errors.Is(err, errTooDeep) {
		return nil, errTooDeep
	}
	return out, err
}

// appendAny writes what an untyped tree is made of without reflection, which costs several times as much.
func appendAny(out []byte, value any, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch value := value.(type) {
	case nil:
		return msgp.AppendNil(out), nil
	case bool:
		return msgp.AppendBool(out, value), nil
	case int:
		return appendInt(out, int64(value)), nil
	case int64:
		return appendInt(out, value), nil
	case float64:
		return msgp.AppendFloat64(out, value), nil
	case string:
		return msgp.AppendString(out, value), nil
	case []any:
		out = msgp.AppendArrayHeader(out, uint32(len(value)))
		for i, item := range value {
			if out, err = appendAny(out, item, depth+1); err != nil {
				return nil, underIndex(i, err)
			}
		}
		return out, nil
	case map[string]any:
		keys := make([]string, 0, 16)
		for key := range value {
			keys = append(keys, key)
		}
		// Go's own order is random, and the same value should be the same bytes.
		slices.Sort(keys)
		out = msgp.AppendMapHeader(out, uint32(len(keys)))
		for _, key := range keys {
			if out, err = appendAny(msgp.AppendString(out, key), value[key], depth+1); err != nil {
				return nil, underKey(key, err)
			}
		}
		return out, nil
	}
	v := reflect.ValueOf(value)
	return planOf(v.Type()).append(out, v, depth)
}

func appendInt(out []byte, n int64) []byte {
	if n >= 0 {
		return msgp.AppendUint64(out, uint64(n))
	}
	return msgp.AppendInt64(out, n)
}

func (p *plan) append(out []byte, v reflect.Value, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch p.write {
	case asBytes:
		return msgp.AppendBytes(out, v.Bytes()), nil
	case asDate:
		return msgp.AppendTimeExt(out, v.Interface().(time.Time)), nil
	case asMsgp:
		return addressOf(v).(msgp.Marshaler).MarshalMsg(out)
	case asText:
		text, err := addressOf(v).(encoding.TextMarshaler).MarshalText()
		return msgp.AppendStringFromBytes(out, text), err
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return msgp.AppendString(out, v.String()), nil
	case kind == reflect.Struct:
		return p.appendStruct(out, v, depth)
	case kind == reflect.Bool:
		return msgp.AppendBool(out, v.Bool()), nil
	case v.CanInt():
		return appendInt(out, v.Int()), nil
	case v.CanUint():
		return msgp.AppendUint64(out, v.Uint()), nil
	case v.CanFloat():
		return msgp.AppendFloat64(out, v.Float()), nil
	case kind == reflect.Interface:
		return appendAny(out, v.Interface(), depth)
	case kind == reflect.Pointer && v.IsNil():
		return msgp.AppendNil(out), nil
	case kind == reflect.Pointer:
		// Pointers add no level on the wire, but a cycle can be made of nothing else.
		if inner := v.Elem().Kind(); inner == reflect.Pointer || inner == reflect.Interface {
			depth++
		}
		return p.elem.append(out, v.Elem(), depth)
	case kind == reflect.Slice, kind == reflect.Array:
		out = msgp.AppendArrayHeader(out, uint32(v.Len()))
		for i := range v.Len() {
			if out, err = p.elem.append(out, v.Index(i), depth+1); err != nil {
				return nil, underIndex(i, err)
			}
		}
		return out, nil
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return p.appendMap(out, v, depth)
	}
	return nil, fmt.Errorf("a %s cannot be sent", v.Type())
}

func (p *plan) appendMap(out []byte, v reflect.Value, depth int) (_ []byte, err error) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	out = msgp.AppendMapHeader(out, uint32(len(keys)))
	for _, key := range keys {
		if out, err = p.elem.append(msgp.AppendString(out, key.String()), v.MapIndex(key), depth+1); err != nil {
			return nil, underKey(key.String(), err)
		}
	}
	return out, nil
}

func (p *plan) appendStruct(out []byte, v reflect.Value, depth int) (_ []byte, err error) {
	values := make([]reflect.Value, 0, 16)
	count := uint32(0)
	for i := range p.fields {
		value, ok := p.fields[i].in(v)
		if values = append(values, value); ok {
			count++
		}
	}
	out = msgp.AppendMapHeader(out, count)
	for i, value := range values {
		if f := &p.fields[i]; value.IsValid() {
			if out, err = f.plan.append(msgp.AppendString(out, f.key), value, depth+1); err != nil {
				return nil, underKey(f.key, err)
			}
		}
	}
	return out, nil
}

// in is the field's value in a struct, unless it is left out.
func (f *field) in(owner reflect.Value) (reflect.Value, bool) {
	v, err := owner.FieldByIndexErr(f.index)
	if err != nil || f.omitZero && v.IsZero() || f.omitEmpty && isEmpty(v) {
		return reflect.Value{}, false
	}
	return v, true
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Array:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

// addressOf points at v or a copy of it, which has the methods of both receivers.
func addressOf(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer.Interface()
}
