package wire

import "encoding/json"

// FromJSON is the MessagePack of a JSON text. The host seldom sends one to a guest that answers in MessagePack.
func FromJSON(text []byte) ([]byte, error) {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return nil, err
	}
	return Append(nil, withIntegers(value))
}

// withIntegers makes whole numbers the integers that they would have been in MessagePack.
func withIntegers(value any) any {
	switch value := value.(type) {
	case float64:
		if n := int64(value); float64(n) == value && n > -(1<<53) && n < 1<<53 {
			return n
		}
	case []any:
		for i, item := range value {
			value[i] = withIntegers(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withIntegers(item)
		}
	}
	return value
}
