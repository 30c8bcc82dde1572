package wire

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

type vector map[string]json.RawMessage

func unhex(text string) []byte {
	data, _ := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	return data
}

func fieldOf[T any](v vector, key string) (value T) {
	_ = json.Unmarshal(v[key], &value)
	return value
}

func (v vector) holds(got any) bool {
	switch {
	case v["binary"] != nil:
		return reflect.DeepEqual(got, unhex(fieldOf[string](v, "binary")))
	case v["timestamp"] != nil:
		parts := fieldOf[[2]int64](v, "timestamp")
		return got == time.Unix(parts[0], parts[1]).UTC()
	case v["bignum"] != nil && reflect.TypeOf(got).Kind() != reflect.Float64:
		return fmt.Sprint(got) == fieldOf[string](v, "bignum")
	}
	for _, key := range []string{"nil", "bool", "number", "string", "array", "map"} {
		if v[key] != nil {
			want, _ := json.Marshal(fieldOf[any](v, key))
			text, _ := json.Marshal(got)
			return string(text) == string(want)
		}
	}
	return false
}

// TestVectors reads every encoding in msgpack-test-suite, and what is written for it. Of the extensions, only dates
// are values.
func TestVectors(t *testing.T) {
	file := os.Getenv("MSGPACK_VECTORS")
	if file == "" {
		t.Skip("MSGPACK_VECTORS does not name msgpack-test-suite.json")
	}
	text, _ := os.ReadFile(file)
	var groups map[string][]vector
	if err := json.Unmarshal(text, &groups); err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		for _, v := range group {
			for _, encoding := range fieldOf[[]string](v, "msgpack") {
				var got, again any
				if err := Decode(unhex(encoding), &got); (err != nil) != (v["ext"] != nil) {
					t.Errorf("%s: got %v, %v", encoding, got, err)
				} else if err == nil {
					written, _ := Append(nil, got)
					if Decode(written, &again) != nil || !v.holds(got) || !v.holds(again) {
						t.Errorf("%s: read %#v, wrote %x", encoding, got, written)
					}
				}
			}
		}
	}
}
