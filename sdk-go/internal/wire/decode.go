package wire

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/tinylib/msgp/msgp"
)

// Decode reads MessagePack into what target points at, which may then share memory with data.
// As in encoding/json, unknown keys are skipped. Nil becomes the zero value of any type.
func Decode(data []byte, target any) (err error) {
	r := reader{data, len(data)}
	if untyped, ok := target.(*any); ok {
		*untyped, err = r.untyped()
		return err
	}
	v := reflect.ValueOf(target)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("decoding needs a pointer to write through, and got %T", target)
	}
	return r.into(planOf(v.Type()).elem, v.Elem())
}

func (r *reader) into(p *plan, v reflect.Value) error {
	token, kind := r.peek(), v.Kind()
	switch {
	case p.read == asMsgp:
		rest, err := addressOf(v).(msgp.Unmarshaler).UnmarshalMsg(r.rest)
		r.rest = rest
		return err
	case token == msgp.NilType:
		r.rest = r.rest[1:]
		v.SetZero()
		return nil
	case kind == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return r.into(p.elem, v.Elem())
	case kind == reflect.Interface && v.NumMethod() == 0, token == msgp.TimeType && p.read == asDate:
		value, err := r.untyped()
		if err == nil {
			v.Set(reflect.ValueOf(value))
		}
		return err
	case token == msgp.StrType && (p.read == asText || p.read == asDate):
		text, err := r.string()
		if err != nil {
			return err
		}
		return addressOf(v).(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
	case token == msgp.StrType && kind == reflect.String:
		text, err := r.string()
		v.SetString(text)
		return err
	case token == msgp.BinType && p.read == asBytes:
		data, err := r.bytes()
		v.SetBytes(data)
		return err
	case token == msgp.BoolType && kind == reflect.Bool:
		truth, rest, err := msgp.ReadBoolBytes(r.rest)
		r.rest = rest
		v.SetBool(truth)
		return err
	case isNumber(token) && (v.CanInt() || v.CanUint() || v.CanFloat()):
		return r.intoNumber(v)
	case token == msgp.ArrayType && (kind == reflect.Slice || kind == reflect.Array):
		return r.intoList(p, v)
	case token == msgp.MapType && kind == reflect.Struct && p.read == byKind:
		return r.intoStruct(p, v)
	case token == msgp.MapType && kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return r.intoMap(p, v)
	}
	return fmt.Errorf("expected %s, found %s", v.Type(), r.found())
}

func isNumber(token msgp.Type) bool {
	return token == msgp.IntType || token == msgp.UintType || token == msgp.Float32Type || token == msgp.Float64Type
}

func (r *reader) intoNumber(v reflect.Value) error {
	number, err := r.untyped()
	if err != nil {
		return err
	}
	// The host has one kind of number, and may send a whole one as a float.
	if f, ok := number.(float64); ok && !v.CanFloat() && f == math.Trunc(f) {
		if f >= -(1<<63) && f < 1<<63 {
			number = int64(f)
		} else if f > 0 && f < 1<<64 {
			number = uint64(f)
		}
	}
	switch n := reflect.ValueOf(number); {
	case v.CanFloat() && n.CanFloat():
		v.SetFloat(n.Float())
	case v.CanFloat():
		v.Set(n.Convert(v.Type()))
	case v.CanInt() && n.CanInt() && !v.OverflowInt(n.Int()):
		v.SetInt(n.Int())
	case v.CanUint() && n.CanInt() && n.Int() >= 0 && !v.OverflowUint(uint64(n.Int())):
		v.SetUint(uint64(n.Int()))
	case v.CanUint() && n.CanUint() && !v.OverflowUint(n.Uint()):
		v.SetUint(n.Uint())
	default:
		return fmt.Errorf("expected %s, found %v", v.Type(), number)
	}
	return nil
}

func (r *reader) intoList(p *plan, v reflect.Value) error {
	n, err := r.length(msgp.ReadArrayHeaderBytes)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	} else if v.Len() != n {
		return fmt.Errorf("expected %s, found a list of %d", v.Type(), n)
	}
	for i := range n {
		if err := r.into(p.elem, v.Index(i)); err != nil {
			return underIndex(i, err)
		}
	}
	return nil
}

func (r *reader) intoMap(p *plan, v reflect.Value) error {
	n, err := r.length(msgp.ReadMapHeaderBytes)
	if err != nil {
		return err
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), n))
	key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for range n {
		text, err := r.string()
		if err != nil {
			return err
		}
		key.SetString(text)
		item.SetZero()
		if err := r.into(p.elem, item); err != nil {
			return underKey(text, err)
		}
		v.SetMapIndex(key, item)
	}
	return nil
}

func (r *reader) intoStruct(p *plan, v reflect.Value) error {
	n, err := r.length(msgp.ReadMapHeaderBytes)
	for ; n > 0 && err == nil; n-- {
		var key []byte
		if key, r.rest, err = msgp.ReadStringZC(r.rest); err != nil {
			break
		}
		if f := p.field(key); f == nil {
			r.rest, err = msgp.Skip(r.rest)
		} else if err = r.intoField(f, v); err != nil {
			err = underKey(f.key, err)
		}
	}
	return err
}

func (r *reader) intoField(f *field, v reflect.Value) error {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() && !v.CanSet() {
				return fmt.Errorf("the embedded %s is not exported, so it cannot be made", v.Type())
			}
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return r.into(f.plan, v)
}

// field matches a tagged field exactly, and one with no tag in any case, so that Name reads "name".
func (p *plan) field(key []byte) *field {
	for i := range p.fields {
		if p.fields[i].key == string(key) {
			return &p.fields[i]
		}
	}
	for i := range p.fields {
		if f := &p.fields[i]; !f.tagged && strings.EqualFold(f.key, string(key)) {
			return f
		}
	}
	return nil
}
