package wire

import "strconv"

// misfit is a value that cannot be written, or read as the type that was asked for, and where it lies.
type misfit struct {
	path   string
	reason error
}

func (m *misfit) Error() string { return "at " + m.path + ": " + m.reason.Error() }
func (m *misfit) Unwrap() error { return m.reason }

func under(step string, err error) error {
	if inner, ok := err.(*misfit); ok {
		return &misfit{step + inner.path, inner.reason}
	}
	return &misfit{step, err}
}

func underKey(key string, err error) error { return under("."+key, err) }
func underIndex(i int, err error) error    { return under("["+strconv.Itoa(i)+"]", err) }
