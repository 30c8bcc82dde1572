// Package admin watches and restarts the host's plugins, with the permissions admin:read and admin:restart.
package admin

import "mortise"

// Plugin is the state and counters of one plugin.
type Plugin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	State   string `json:"state"`
	Healthy bool   `json:"healthy"`
	Calls   int    `json:"calls"`
	Faults  int    `json:"faults"`
	Crashes int    `json:"crashes"`
}

// Stats lists the plugins.
func Stats() ([]Plugin, error) {
	return mortise.Call[[]Plugin]("admin.stats", nil)
}

// Restart stops a plugin and starts it again.
func Restart(plugin string) error {
	return mortise.Do("admin.restart", map[string]any{"plugin": plugin})
}
