package mortise

import "strings"

// routes holds handlers by the patterns of the manifest: a name, or the start of one and a star.
type routes[H any] []route[H]

type route[H any] struct {
	pattern string
	handle  H
}

func (r *routes[H]) add(pattern string, handle H) {
	*r = append(*r, route[H]{pattern, handle})
}

// find gives the first handler that matches.
func (r routes[H]) find(name string) (handle H, ok bool) {
	for _, route := range r {
		if prefix, star := strings.CutSuffix(route.pattern, "*"); name == prefix || star && strings.HasPrefix(name, prefix) {
			return route.handle, true
		}
	}
	return handle, false
}
