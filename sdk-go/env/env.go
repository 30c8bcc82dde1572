// Package env reads the variables that the plugin is granted with env:NAME.
// Unlike os.Getenv, it tells a variable that is denied from one that is not set.
package env

import "mortise"

// Get reads a variable.
//
//	region, set, err := env.Get("REGION")
func Get(name string) (value string, set bool, err error) {
	found, err := mortise.Call[*string]("env.get", map[string]any{"name": name})
	if err != nil || found == nil {
		return "", false, err
	}
	return *found, true, nil
}

// List gives the variables that are granted and set.
func List() (map[string]string, error) {
	return mortise.Call[map[string]string]("env.list", nil)
}
