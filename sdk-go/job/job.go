// Package job lets a call return at once, and its work finish later.
//
//	id, err := job.Defer(time.Hour) // in the handler, which returns the id
//	err = job.Complete(id, report)  // later, in a timer's listener
package job

import (
	"cmp"
	"time"

	"mortise"
)

// State is how far a job has come.
type State string

// The states of a job.
const (
	Pending State = "pending"
	Done    State = "done"
	Failed  State = "failed"
)

// Job is a job's state, with its value once it is done or its error once it has failed.
type Job[V any] struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	Value V      `json:"value"`
	Error any    `json:"error"`
}

// Defer opens a job for the running call's caller, and returns its id. A ttl of zero is the host's default.
func Defer(ttl time.Duration) (string, error) {
	type options struct {
		TTL int64 `json:"ttl,omitzero"`
	}
	opened, err := mortise.Call[Job[any]]("job.defer", options{ttl.Milliseconds()})
	return opened.ID, err
}

// Complete ends a job with a value. Its caller gets the event job.completed.
func Complete(id string, value any) error {
	return mortise.Do("job.complete", map[string]any{"id": id, "value": value})
}

// Fail ends a job with an error's code and message. Its caller gets the event job.completed.
func Fail(id string, cause error) error {
	fault := mortise.Fault{Code: cmp.Or(mortise.Code(cause), "error"), Message: cause.Error()}
	return mortise.Do("job.complete", map[string]any{"id": id, "error": fault})
}

// Get reads a job.
func Get[V any](id string) (Job[V], error) {
	return mortise.Call[Job[V]]("job.get", map[string]any{"id": id})
}
