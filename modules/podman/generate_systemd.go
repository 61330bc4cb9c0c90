package podman

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	thehost "gopack/internal/host"

	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// generatedUnitOptions are shared by podman_generate_systemd and the `generate_systemd` option. Each is a flag of the same name.
var generatedUnitOptions = option.Table{
	{Name: "new", Type: option.Bool, Default: false, Doc: "Make units that create the container or pod on start and remove it on stop."},
	{Name: "restart_sec", Type: option.Int, Doc: "The seconds to wait before a restart."},
	{Name: "start_timeout", Type: option.Int, Doc: "The seconds that a start may take."},
	{Name: "container_prefix", Doc: "What the names of containers' units begin with. Podman's default is `container`."},
	{Name: "pod_prefix", Doc: "What the names of pods' units begin with. Podman's default is `pod`."},
	{Name: "separator", Doc: "What stands between the prefix and the name. Podman's default is a dash."},
	{Name: "no_header", Type: option.Bool, Default: false, Doc: "Leave out the comment with Podman's version and the time."},
	{Name: "after", Type: option.List, Elements: option.Str, Doc: "Units for `After=`."},
	{Name: "wants", Type: option.List, Elements: option.Str, Doc: "Units for `Wants=`."},
	{Name: "requires", Type: option.List, Elements: option.Str, Doc: "Units for `Requires=`."},
}

var systemdRestartPolicies = []string{"on-success", "on-failure", "on-abnormal", "on-watchdog", "on-abort", "always"}

const (
	unitStopTimeoutDoc = "The seconds that a stop may take."
	unitNamesDoc       = "Name units after the container or pod, not its ID."
	unitRestartDoc     = "When systemd restarts the service."
)

// generateSystemdOption is the option of containers and pods. Read it with Args.Sub.
var generateSystemdOption = option.Option{
	Name: "generate_systemd", Type: option.Dict, Default: value.NewDict(),
	Doc: "Make systemd units with `podman generate systemd`, and return them as `podman_systemd`.",
	Options: slices.Concat(option.Table{
		{Name: "path", Doc: "The folder to write the units to. With `state: absent` they are removed from it."},
		{Name: "names", Type: option.Bool, Default: true, Doc: unitNamesDoc},
		{Name: "restart_policy", Choices: append([]string{"no"}, systemdRestartPolicies...), Doc: unitRestartDoc},
		{Name: "stop_timeout", Aliases: []string{"time"}, Type: option.Int, Doc: unitStopTimeoutDoc},
	}, generatedUnitOptions),
}

// GenerateSystemd is podman_generate_systemd.
var GenerateSystemd = &module.Module{
	Name: "podman_generate_systemd", Peers: []string{"containers.podman.podman_generate_systemd"}, Group: "podman",
	Summary: "Make systemd units for a Podman container or pod",
	Description: []string{
		"Runs `podman generate systemd`, returns the units and may write them. Files that differ only in comments are left alone.",
		"Podman has deprecated the command in favour of Quadlet: see `state: quadlet` in `podman_container`.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The container or pod, which must exist."},
		{Name: "dest", Type: option.Path, Doc: "The folder to write the units to. It is made if need be."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Write the files even if they have not changed."},
		{Name: "use_names", Type: option.Bool, Default: true, Doc: unitNamesDoc},
		{Name: "restart_policy", Choices: append([]string{"no-restart"}, systemdRestartPolicies...), Doc: unitRestartDoc},
		{Name: "stop_timeout", Type: option.Int, Doc: unitStopTimeoutDoc},
		{Name: "env", Type: option.Dict, Doc: "Environment variables for the units."},
	}, generatedUnitOptions, option.Table{executableOption}),
	Examples: `- name: Write a unit for the container
  gopack.core.podman_generate_systemd:
    name: web
    dest: /etc/systemd/system
    restart_policy: always
`,
	Returns: []module.Return{
		{Name: "systemd_units", Type: option.Dict, Doc: "Each unit's text, by its name without `.service`."},
		{Name: "podman_command", Doc: "The command that made them."},
	},
	Plan: planGenerateSystemd,
}

func planGenerateSystemd(call *module.Call) (*module.Plan, error) {
	args, podman := call.Args, newEngine(call, call.Args.String("executable"))
	if err := checkResourceName("container or pod", args.String("name")); err != nil {
		return nil, err
	}
	var extra []string
	for key, item := range args.Dict("env").All() {
		extra = append(extra, "-e="+unitEnvironment(key+"="+value.Str(item)))
	}
	command := generateUnitsArgs(args, args.String("name"), args.Bool("use_names"), extra...)
	call.Result["podman_command"], call.Result["systemd_units"] = strings.Join(podman.argv(command...), " "), map[string]string{}
	units, err := generateUnits(podman, command)
	if err != nil {
		return nil, err
	}
	call.Result["systemd_units"] = units
	return planUnitFiles(args.String("dest"), units, args.Bool("force"))
}

// unitEnvironment quotes an assignment for Environment=, where Podman puts it as it is.
// The quotes are the peer's, so that its files are no change.
func unitEnvironment(assignment string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`).Replace(assignment) + "'"
}

func generateUnitsArgs(settings option.Args, name string, byName bool, extra ...string) []string {
	argv := []string{"generate", "systemd"}
	if byName {
		argv = append(argv, "--name")
	}
	if policy := settings.String("restart_policy"); policy != "" {
		argv = append(argv, "--restart-policy="+strings.TrimSuffix(policy, "-restart"))
	}
	for _, row := range append(option.Table{{Name: "stop_timeout"}}, generatedUnitOptions...) {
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
			argv = append(argv, flag+"="+value.Str(v))
		}
	}
	return slices.Concat(argv, extra, []string{"--format", "json", name})
}

func generateUnits(podman *engine, command []string) (units map[string]string, err error) {
	text, err := podman.query(command...)
	if err == nil {
		err = json.Unmarshal([]byte(text), &units)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot generate systemd units for %s: %w", command[len(command)-1], podman.explain(err, command))
	}
	return units, nil
}

// planUnitFiles writes those units to dir that are not there yet. An empty dir asks for no files.
func planUnitFiles(dir string, units map[string]string, force bool) (*module.Plan, error) {
	plan := &module.Plan{}
	if dir == "" {
		return plan, nil
	}
	var stale []string
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		path := filepath.Join(dir, unit+".service")
		before, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read the unit's file: %w", err)
		}
		if force || unitSubstance(string(before)) != unitSubstance(units[unit]) {
			stale = append(stale, unit)
			plan.Diffs = append(plan.Diffs, module.Diff{Before: string(before), After: units[unit], BeforeHeader: path, AfterHeader: path})
		}
	}
	if plan.Changed = len(stale) > 0; plan.Changed {
		plan.Apply = func() error {
			err := os.MkdirAll(dir, 0o755)
			for _, unit := range stale {
				if err == nil {
					err = safefile.Write(followLink(filepath.Join(dir, unit+".service")), []byte(units[unit]), 0o644)
				}
			}
			return err
		}
	}
	return plan, nil
}

// followLink returns the file that path leads to, so that writing it keeps a symbolic link.
func followLink(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// wantsSystemdUnits reports whether a container's or pod's task gives `generate_systemd` anything.
func wantsSystemdUnits(args option.Args) bool {
	return slices.ContainsFunc(generateSystemdOption.Options, func(row option.Option) bool { return args.Sub("generate_systemd").Given(row.Name) })
}

// planSystemdUnits serves `generate_systemd` for a container or pod that exists. It returns the value of
// `podman_systemd`, and the plan that writes the files. Without the option it starts no process.
func planSystemdUnits(podman *engine, args option.Args) (map[string]string, *module.Plan, error) {
	if !wantsSystemdUnits(args) {
		return map[string]string{}, &module.Plan{}, nil
	}
	settings := args.Sub("generate_systemd")
	units, err := generateUnits(podman, generateUnitsArgs(settings, args.String("name"), settings.Bool("names")))
	if err != nil {
		return nil, nil, err
	}
	plan, err := planUnitFiles(thehost.TODO().ExpandPath(settings.String("path")), units, false)
	return units, plan, err
}

// removeSystemdUnits removes the files that `generate_systemd` wrote. Call it while the container or pod still exists.
func removeSystemdUnits(podman *engine, args option.Args) error {
	dir := thehost.TODO().ExpandPath(args.Sub("generate_systemd").String("path"))
	if dir == "" {
		return nil
	}
	units, _, err := planSystemdUnits(podman, args)
	for unit := range units {
		if removal := os.Remove(filepath.Join(dir, unit+".service")); !errors.Is(removal, fs.ErrNotExist) {
			err = errors.Join(err, removal)
		}
	}
	return err
}
