// Package logs sends log/slog, and with it package log, to the host's log.
//
//	func init() { slog.SetDefault(slog.New(logs.Handler{})) }
package logs

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"mortise"
)

// Handler is a [slog.Handler]. Attributes become the entry's fields, with the names of their groups before them and a
// dot between.
type Handler struct {
	// Level is the least that is sent. If it is nil, all is, and the host chooses what to show.
	Level slog.Leveler

	prefix string
	fields map[string]any
}

// Enabled reports whether entries of a level are sent.
func (h Handler) Enabled(_ context.Context, level slog.Level) bool {
	return h.Level == nil || level >= h.Level.Level()
}

// Handle sends one entry.
func (h Handler) Handle(_ context.Context, record slog.Record) error {
	fields := h.copyFields()
	for attr := range record.Attrs {
		add(fields, h.prefix, attr)
	}
	entry := map[string]any{"level": levelName(record.Level), "message": text(record.Message), "fields": fields}
	return mortise.Do("log.write", entry)
}

// WithAttrs gives a handler that adds the attributes to every entry.
func (h Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.fields = h.copyFields()
	for _, attr := range attrs {
		add(h.fields, h.prefix, attr)
	}
	return h
}

// WithGroup gives a handler that puts later attributes in a group.
func (h Handler) WithGroup(name string) slog.Handler {
	h.prefix = within(h.prefix, name)
	return h
}

func (h Handler) copyFields() map[string]any {
	fields := map[string]any{}
	maps.Copy(fields, h.fields)
	return fields
}

func add(fields map[string]any, prefix string, attr slog.Attr) {
	value := attr.Value.Resolve()
	switch {
	case value.Kind() == slog.KindGroup:
		for _, inner := range value.Group() {
			add(fields, within(prefix, attr.Key), inner)
		}
	case attr.Key != "":
		fields[text(prefix+attr.Key)] = field(value.Any())
	}
}

// field gives errors and durations as their text, which says more than their structure.
func field(value any) any {
	switch value.(type) {
	case time.Time:
		return value
	case string, error, fmt.Stringer:
		return text(fmt.Sprint(value))
	}
	return value
}

func within(prefix, group string) string {
	if group == "" {
		return prefix
	}
	return prefix + group + "."
}

func text(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}

func levelName(level slog.Level) string {
	switch {
	case level >= slog.LevelError:
		return "error"
	case level >= slog.LevelWarn:
		return "warn"
	case level >= slog.LevelInfo:
		return "info"
	}
	return "debug"
}
