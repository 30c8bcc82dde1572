package mortise

import (
	"errors"
	"fmt"
	"strings"

	"mortise/internal/abi"
	"mortise/internal/wire"
)

// Fault is a failure: the host's, another plugin's or this one's own. Every error from the SDK is a *Fault.
//
// One that a handler returns, wrapped or not, reaches its caller as failed, with its code in the details. Any other
// error has the code "error".
//
//	return nil, &mortise.Fault{Code: "busy", Message: "Try again in a minute.", Transient: true}
type Fault struct {
	// Code is such as "denied" or "not-found" from the host, or any word of a plugin's own.
	Code string `json:"code"`
	// Message says what happened, and what to do about it.
	Message string `json:"message"`
	// Details says more, for programs.
	Details any `json:"details,omitzero"`
	// Transient means that the same call may succeed if it is tried again.
	Transient bool `json:"transient"`

	cause error
}

// Errorf makes a fault whose message is formatted as by [fmt.Errorf].
//
//	return nil, mortise.Errorf("no-such-city", "%s is not on the map", city)
func Errorf(code, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Fault{Code: code, Message: cause.Error(), cause: cause}
}

// Code is the most telling code of an error: for the fault failed, the one that the plugin or service gave it.
// It is empty for an error that is not a fault.
//
//	if _, err := files.Read("data/notes"); mortise.Code(err) == "ENOENT" {
func Code(err error) string {
	var fault *Fault
	if !errors.As(err, &fault) {
		return ""
	}
	details, _ := fault.Details.(map[string]any)
	if own, ok := details["code"].(string); ok && fault.Code == "failed" {
		return own
	}
	return fault.Code
}

func (f *Fault) Error() string { return f.Message }

// Unwrap gives the errors that [Errorf] wrapped.
func (f *Fault) Unwrap() error { return f.cause }

func receivedFault(from *abi.Fault) error {
	if from == nil {
		return nil
	}
	fault := &Fault{Code: from.Code, Message: from.Message, Transient: from.Transient}
	fault.cause = received(from.Details).Decode(&fault.Details)
	return fault
}

func outgoingFault(err error) *abi.Fault {
	fault := &Fault{Code: "error"}
	errors.As(err, &fault)
	out := &abi.Fault{Code: wellFormed(fault.Code), Message: wellFormed(err.Error()), Transient: fault.Transient}
	if fault.Details != nil {
		if out.Details.Data, err = wire.Append(nil, fault.Details); err != nil {
			out.Message += wellFormed(" (Its details cannot be sent: " + err.Error() + ")")
		}
	}
	return out
}

// wellFormed is for the contract's strings, where bad UTF-8 would end the instance.
func wellFormed(text string) string {
	return strings.ToValidUTF8(text, "\uFFFD")
}
