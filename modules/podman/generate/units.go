// Package generate serves podman_generate_systemd, and the `generate_systemd` option of containers and pods.
package generate

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/internal/value"
	"gopack/modules/podman/versions"
)

// sharedTable is shared by podman_generate_systemd and the `generate_systemd` option. Each row is a flag of the same name.
var sharedTable = option.Table{
	{Name: "new", Type: option.Bool, Default: false, Forwarded: true, Doc: "Make units that create the container or pod on start and remove it on stop."},
	{Name: "restart_sec", Type: option.Int, Forwarded: true, Doc: "The seconds to wait before a restart."},
	{Name: "start_timeout", Type: option.Int, Forwarded: true, Doc: "The seconds that a start may take."},
	{Name: "container_prefix", Forwarded: true, Doc: "What the names of containers' units begin with. Podman's default is `container`."},
	{Name: "pod_prefix", Forwarded: true, Doc: "What the names of pods' units begin with. Podman's default is `pod`."},
	{Name: "separator", Forwarded: true, Doc: "What stands between the prefix and the name. Podman's default is a dash."},
	{Name: "no_header", Type: option.Bool, Default: false, Forwarded: true, Doc: "Leave out the comment with Podman's version and the time."},
	{Name: "after", Type: option.List, Elements: option.Str, Forwarded: true, Doc: "Units for `After=`."},
	{Name: "wants", Type: option.List, Elements: option.Str, Forwarded: true, Doc: "Units for `Wants=`."},
	{Name: "requires", Type: option.List, Elements: option.Str, Forwarded: true, Doc: "Units for `Requires=`."},
}

var restartPolicies = []string{"on-success", "on-failure", "on-abnormal", "on-watchdog", "on-abort", "always"}

const (
	stopTimeoutDoc = "The seconds that a stop may take."
	namesDoc       = "Name units after the container or pod, not its ID."
	restartDoc     = "When systemd restarts the service."
)

// command returns the arguments of `podman generate systemd`. settings holds the options that become flags.
func command(settings option.Args, name string, byName bool, extra ...string) []string {
	argv := []string{"generate", "systemd"}
	if byName {
		argv = append(argv, "--name")
	}
	for _, row := range append(option.Table{{Name: "restart_policy"}, {Name: "stop_timeout"}}, sharedTable...) {
		flag := "--" + strings.ReplaceAll(row.Name, "_", "-")
		switch v := settings.Value(row.Name).(type) {
		case nil:
		case bool:
			if v {
				argv = append(argv, flag)
			}
		case []any:
			for _, item := range v {
				argv = append(argv, flag+"="+value.Str(item))
			}
		default:
			if row.Name == "restart_policy" && v == "no-restart" {
				v = "no"
			}
			argv = append(argv, flag+"="+value.Str(v))
		}
	}
	return slices.Concat(argv, extra, []string{"--format", "json", name})
}

// generate returns each unit's text by its name.
func generate(client *podman.Client, args []string) (units map[string]string, err error) {
	text, err := client.Query(args...)
	if err == nil {
		err = json.Unmarshal([]byte(text), &units)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot generate systemd units for %s: %w", args[len(args)-1], versions.Explain(client, err, args))
	}
	return units, nil
}

// planFiles writes the units that differ from their files in dir. An empty dir asks for no files.
func planFiles(h *host.Host, dir string, units map[string]string, force bool) (*converge.Change, error) {
	change := &converge.Change{}
	if dir == "" {
		return change, nil
	}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		old, err := file.Read(fileattr.Follow(h.Abs(filepath.Join(dir, unit+".service"))))
		if err != nil {
			return nil, fmt.Errorf("cannot read the unit's file: %w", err)
		}
		if !force && withoutComments(string(old.Content)) == withoutComments(units[unit]) {
			continue
		}
		// With force, the file counts as missing, so that it is written even if its text is the same.
		old.Exists = old.Exists && !force
		writing, err := file.File{Path: old.Path, Content: []byte(units[unit]), Perm: 0o644, DirPerm: 0o755}.PlanFrom(h, old)
		if err != nil {
			return nil, err
		}
		change.Include(writing)
	}
	return change, nil
}

// withoutComments also drops CRs and the last newlines. Podman's header holds the time, so it differs on every run.
func withoutComments(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	return strings.TrimRight(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") }), "\n"), "\n")
}
