package mortise

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"mortise/internal/abi"
)

// Enough to find the cause, and still readable in a fault's message.
const maxFrames = 16

// reportPanic, when deferred, tells the host of a panic and ends the instance, whose state may be half written.
func reportPanic() {
	if cause := recover(); cause != nil {
		_ = Do("log.write", map[string]any{"level": "fatal", "message": wellFormed(describePanic(cause))})
		abi.Trap()
	}
}

// describePanic gives the message with the nearest line of the plugin's own module, and then the stack.
func describePanic(cause any) string {
	// The build trims paths, so that each starts with its module's.
	var module string
	if build, ok := debug.ReadBuildInfo(); ok {
		module = build.Main.Path
	}
	callers := make([]uintptr, 16*maxFrames)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])

	var origin string
	var stack []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		file, own := strings.CutPrefix(frame.File, module+"/")
		if own {
			origin = cmp.Or(origin, fmt.Sprintf(" (%s:%d)", file, frame.Line))
		}
		if plumbing := strings.HasPrefix(file, "runtime/") || strings.HasPrefix(frame.Function, "mortise"); own || !plumbing {
			stack = append(stack, fmt.Sprintf("\n    at %s (%s:%d)", frame.Function, file, frame.Line))
		}
	}
	return fmt.Sprint(cause) + origin + strings.Join(stack[:min(len(stack), maxFrames)], "")
}
