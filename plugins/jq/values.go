package main

import (
	"encoding/base64"
	"encoding/json"
	"math/big"
	"strings"
	"time"
)

// toJq gives what JSON lacks, and each integer, the form that gojq knows.
func toJq(value any) any {
	return mapLeaves(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case int64:
			return int(leaf)
		case uint64:
			return new(big.Int).SetUint64(leaf)
		case []byte:
			return base64.StdEncoding.EncodeToString(leaf)
		case time.Time:
			return leaf.Format(time.RFC3339Nano)
		}
		return leaf
	})
}

// fromJq keeps an integer exact as far as 64 bits reach, and mends the text that @base64d can make.
func fromJq(value any) any {
	return mapLeaves(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case string:
			return strings.ToValidUTF8(leaf, "\uFFFD")
		case *big.Int:
			return fromBig(leaf)
		case json.Number:
			if integer, ok := new(big.Int).SetString(string(leaf), 10); ok {
				return fromBig(integer)
			}
			// The only error is of range, and the result is then an infinity.
			float, _ := leaf.Float64()
			return float
		}
		return leaf
	})
}

func fromBig(integer *big.Int) any {
	switch {
	case integer.IsInt64():
		return integer.Int64()
	case integer.IsUint64():
		return integer.Uint64()
	}
	float, _ := integer.Float64()
	return float
}

// mapLeaves makes a copy, since a result may share parts with its program and with the results that follow.
func mapLeaves(value any, convert func(any) any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapLeaves(item, convert)
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(value))
		for key, item := range value {
			entries[strings.ToValidUTF8(key, "\uFFFD")] = mapLeaves(item, convert)
		}
		return entries
	}
	return convert(value)
}
