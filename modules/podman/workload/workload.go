// Package workload holds what the modules for containers and for pods have in common.
package workload

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
	"gopack/modules/podman/flags"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/versions"
)

// ActionReturns documents the keys that say what was done.
var ActionReturns = []module.Return{
	{Name: "actions", Type: option.List, Doc: "What was done, such as `started NAME`, `recreated NAME` or `deleted NAME`."},
	{Name: "podman_actions", Type: option.List, Doc: "The `podman` commands that ran to change something, or would in check mode."},
	{Name: "stdout", Doc: "What the main command printed."},
	{Name: "stderr", Doc: "What the main command printed as errors."},
	common.VersionReturn,
}

// Returns documents the keys that podman_container and podman_pod both return.
var Returns = slices.Concat(ActionReturns, quadlet.Returns, []module.Return{
	{Name: "reason", When: "on a replacement", Doc: "Why it was replaced, such as `env, image changed`."},
	{Name: "podman_systemd", Type: option.Dict, Doc: "The units that `generate_systemd` asked for, by name."},
	{Name: "podman_quadlet", Doc: "The Quadlet file that the task's options would give."},
})

// RecreateReason is the reason for a replacement in which nothing differs.
const RecreateReason = "recreate is set"

// CheckName fails if no container or pod can have the name.
func CheckName(kind, name string) error {
	if !podman.IsValidName(name) {
		return fmt.Errorf("%q cannot be the name of a %s: Podman takes letters, digits, `_`, `.` and `-`, with a letter or digit first", name, kind)
	}
	return nil
}

// FlagChecker returns the value for quadlet.Task.CheckFlags.
func FlagChecker(table flags.Table, pod bool) func(*podman.Client, map[string][]string) error {
	return func(client *podman.Client, used map[string][]string) error {
		return versions.CheckWorkload(client, &grammar.Command{Pod: pod, Values: used}, table)
	}
}

// RemoveIDFile removes a `cidfile` or `pod_id_file` if it holds this ID. Podman refuses to overwrite such a file.
func RemoveIDFile(path, id string) {
	if content, err := os.ReadFile(path); err == nil && strings.TrimSpace(string(content)) == id {
		// If this fails, Podman reports that the file exists.
		_ = os.Remove(path)
	}
}
