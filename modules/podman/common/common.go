// Package common holds the options, return keys and small helpers that all of Podman's modules use.
package common

import (
	"encoding/json"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
)

// LockScope is the scope of containers. It does not name the executable, since two executables may use one store.
const LockScope = "podman"

// Scope returns the lock scope of another kind of resource, such as "pod".
func Scope(kind string) string { return LockScope + " " + kind }

var (
	// ExecutableOption names the podman program.
	ExecutableOption = option.Option{Name: "executable", Default: "podman", Doc: "The `podman` program: a name to look up in `PATH`, or a path."}
	// DebugOption is for a module that can write a Quadlet file.
	DebugOption = option.Option{Name: "debug", Type: option.Bool, Default: false,
		Doc: "Also return `podman_version`. A Quadlet file gets `--log-level debug`."}
)

// Returns documents the keys that Report writes.
var Returns = []module.Return{
	{Name: "actions", Type: option.List, Doc: "What was done, such as `created NAME`, `recreated NAME` or `deleted NAME`."},
	{Name: "podman_actions", Type: option.List, Doc: "The `podman` commands that changed something, or would in check mode."},
	{Name: "stdout", Doc: "What the last of those commands printed."},
	{Name: "stderr", Doc: "What the last of those commands printed as errors."},
}

// VersionReturn documents the key that ReportVersion writes.
var VersionReturn = module.Return{Name: "podman_version", When: "with `debug`", Doc: "Podman's version."}

// Report writes what was done into the result. Call it after a failure too.
func Report(result module.Result, client *podman.Client, outcome converge.Outcome) {
	result["actions"], result["podman_actions"] = append([]string{}, outcome.Actions...), append([]string{}, outcome.Commands...)
	result["stdout"], result["stderr"] = client.LastOutput.Stdout, client.LastOutput.Stderr
}

// ReportVersion serves the `debug` option.
func ReportVersion(result module.Result, client *podman.Client, debug bool) (err error) {
	if debug {
		result["podman_version"], err = client.Version()
	}
	return err
}

// Facts turns Podman's description into a result's value. What does not exist is an empty mapping.
func Facts(description json.RawMessage) json.RawMessage {
	if description == nil {
		return json.RawMessage("{}")
	}
	return description
}

// Step returns a step that runs one podman command.
func Step(client *podman.Client, action string, args ...string) converge.Step {
	return converge.Step{Action: action, Commands: []string{client.Line(args...)}, Do: func() error { return client.Change(args...) }}
}
