package wire

import (
	"encoding/hex"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

type object = map[string]any

type Base struct {
	ID int `json:"id"`
}

type tree struct {
	Base
	Name     string   `json:"name,omitempty"`
	Tags     []string `json:"tags,omitzero"`
	Next     *tree    `json:"next,omitzero"`
	Odd      bool     `mortise:"a,b" json:",omitzero"`
	Skipped  int      `json:"-"`
	Untagged int      `json:",omitzero"`
}

// convert sends a value and reads it as the type of like.
func convert(value, like any) (any, error) {
	data, err := Append(nil, value)
	if err != nil {
		return nil, err
	}
	target := reflect.New(reflect.TypeOf(like))
	err = Decode(data, target.Interface())
	return target.Elem().Interface(), err
}

func TestConversions(t *testing.T) {
	date := time.Date(1969, 7, 20, 20, 17, 40, 5e8, time.UTC)
	for name, c := range map[string]struct{ from, to any }{
		"a nil slice is empty":          {[]int(nil), []any{}},
		"a nil map is empty":            {map[string]int(nil), object{}},
		"nil bytes are empty":           {[]byte(nil), []byte{}},
		"null is zero":                  {[]any{nil}, []int{0}},
		"any integer is an int64":       {[]any{int8(-1), uint(200)}, []any{int64(-1), int64(200)}},
		"the widest integers are exact": {[]uint64{math.MaxUint64}, []any{uint64(math.MaxUint64)}},
		"a whole float is an integer":   {1e15, int64(1e15)},
		"an integer is a float":         {3, float32(3)},
		"a date is itself":              {[]time.Time{date}, []any{date}},
		"a date is read from text":      {"1969-07-20T20:17:40.5Z", date},
		"a type with text is that text": {netip.IPv6Loopback(), "::1"},
		"and is read from it":           {"::1", netip.IPv6Loopback()},
		"an array is a list":            {[]int{1, 2}, [2]uint8{1, 2}},
		"map values are apart":          {object{"a": object{"id": 1}, "b": object{}}, map[string]Base{"a": {1}, "b": {}}},
		"zero fields are left out":      {tree{Skipped: 1}, object{"id": int64(0)}},
		"an empty slice is not zero":    {tree{Tags: []string{}, Odd: true}, object{"id": int64(0), "tags": []any{}, "a,b": true}},
		"unknown keys are skipped":      {object{"x": []any{date}, "next": object{"id": 2}}, tree{Next: &tree{Base: Base{2}}}},
		"only a tag minds case":         {object{"untagged": 1, "NAME": "x"}, tree{Untagged: 1}},
		"embedded pointers are made":    {object{"id": 1}, struct{ *Base }{&Base{1}}},
		"a named embedding is a field": {struct {
			Base `json:"base"`
		}{}, object{"base": object{"id": int64(0)}}},
	} {
		if got, err := convert(c.from, c.to); err != nil || !reflect.DeepEqual(got, c.to) {
			t.Errorf("%s: got %#v, %v", name, got, err)
		}
	}
}

func TestMisfits(t *testing.T) {
	cycle := &tree{}
	cycle.Next = cycle
	var pointers any
	pointers = &pointers
	for _, c := range []struct {
		from, to any
		want     string
	}{
		{object{"next": object{"tags": []any{"a", 1}}}, tree{}, "at .next.tags[1]: expected string, found a number"},
		{300, int8(0), "expected int8, found 300"},
		{-1, uint(0), "expected uint, found -1"},
		{1.5, 0, "expected int, found 1.5"},
		{math.Inf(1), 0, "expected int, found +Inf"},
		{uint64(1 << 63), 0, "expected int, found 9223372036854775808"},
		{[]int{1}, [2]int{}, "expected [2]int, found a list of 1"},
		{object{}, time.Time{}, "expected time.Time, found a map"},
		{object{"f": []any{func() {}}}, 0, "at .f[0]: a func() cannot be sent"},
		{map[int]int{}, 0, "a map[int]int cannot be sent"},
		{cycle, 0, errTooDeep.Error()},
		{pointers, 0, errTooDeep.Error()},
	} {
		if _, err := convert(c.from, c.to); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestBrokenInput(t *testing.T) {
	for _, text := range []string{"", "c1", "ddffffffff", "dfffffffff", "a5616263", "9201", "81a161", "d40100"} {
		data, _ := hex.DecodeString(text)
		for _, target := range []any{new(any), new([]int), new(map[string]int), new(tree), new(string)} {
			if Decode(data, target) == nil {
				t.Errorf("%q was read as %T", text, target)
			}
		}
	}
}

func TestKeysAreSorted(t *testing.T) {
	for _, value := range []any{object{"c": 3, "a": 1, "b": 2}, map[string]int{"c": 3, "a": 1, "b": 2}} {
		if data, _ := Append(nil, value); hex.EncodeToString(data) != "83a16101a16202a16303" {
			t.Errorf("%T: got %x", value, data)
		}
	}
}

func TestOnlyALargePieceSharesTheInput(t *testing.T) {
	data, _ := Append(nil, [][]byte{{1}, []byte(strings.Repeat("x", 100))})
	var pieces [][]byte
	if err := Decode(data, &pieces); err != nil {
		t.Fatal(err)
	}
	if clear(data); pieces[0][0] != 1 || pieces[1][0] != 0 {
		t.Errorf("got %v", pieces)
	}
}

func TestJSON(t *testing.T) {
	data, _ := FromJSON([]byte(`{"a":[1,2.5,1e21,null,"é"]}`))
	var got any
	if err := Decode(data, &got); err != nil || !reflect.DeepEqual(got, object{"a": []any{int64(1), 2.5, 1e21, nil, "é"}}) {
		t.Errorf("got %#v, %v", got, err)
	}
}
