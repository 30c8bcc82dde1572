// Package timer wakes the plugin later. The timers of package time fire only while a handler is running.
package timer

import (
	"time"

	"mortise"
)

// Every sends the plugin the event timer.NAME, with the payload, at each interval.
//
//	mortise.On("timer.sweep", sweep)
//	mortise.OnStart(func() error { return timer.Every("sweep", time.Minute, nil) })
func Every(name string, interval time.Duration, payload any) error {
	return start(name, interval, false, payload)
}

// Once is [Every] for a single event.
func Once(name string, delay time.Duration, payload any) error {
	return start(name, delay, true, payload)
}

// Stop ends a timer.
func Stop(name string) error {
	return mortise.Do("timer.stop", map[string]any{"name": name})
}

// Sleep waits, within the running call and its time limit. No goroutine runs meanwhile.
func Sleep(delay time.Duration) error {
	return mortise.Do("timer.sleep", map[string]any{"ms": milliseconds(delay)})
}

func start(name string, delay time.Duration, once bool, payload any) error {
	return mortise.Do("timer.start", map[string]any{"name": name, "ms": milliseconds(delay), "once": once, "payload": payload})
}

// milliseconds rounds up, so that nothing happens early.
func milliseconds(delay time.Duration) int64 {
	return (max(delay, 0) + time.Millisecond - 1).Milliseconds()
}
