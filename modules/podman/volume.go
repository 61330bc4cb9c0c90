package podman

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
)

// Volume is podman_volume.
var Volume = &module.Module{
	Name: "podman_volume", Peers: []string{"containers.podman.podman_volume"}, Group: "podman",
	Summary: "Manage a Podman volume",
	Description: []string{
		"Creates, mounts or removes a volume, or writes its Quadlet file.",
		"Podman cannot edit a volume, so one that differs from the task is replaced. " +
			"If it holds data or a container uses it, the task fails instead, unless it says `recreate: true`.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The volume's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent", "mounted", "unmounted", "quadlet"},
			Doc: "`absent` removes the volume, its data and the containers that use it. `mounted` creates it if need be, " +
				"and mounts it on the host. `quadlet` writes a `.volume` file instead."},
		{Name: "label", Type: option.Dict, Doc: "The volume's labels."},
		{Name: "driver", Doc: "The driver. Podman's default is `local`."},
		{Name: "options", Type: option.List, Elements: option.Str, Doc: "The driver's options, such as `type=tmpfs` or `o=uid=1000`."},
		{Name: "recreate", Type: option.Bool, Default: false,
			Doc: "Replace the volume on every run. That removes its data and the containers that use it."},
		executableOption, resourceDebugOption,
	}, quadletOptions),
	Examples: `- name: Create a volume
  gopack.core.podman_volume:
    name: pgdata
    label:
      backup: daily
`,
	Returns: slices.Concat([]module.Return{
		{Name: "volume", Type: option.Dict, Doc: "What `podman volume inspect` says. Empty if there is no volume."},
		{Name: "mount_point", When: "with `state: mounted`", Doc: "Where the volume's files are on the host."},
	}, resourceReturns, quadletReturns),
	Plan: planResource("volume", planVolume),
}

func planVolume(t *resourceTask) (*module.Plan, error) {
	t.Result["volume"] = map[string]any{}
	state := t.Args.String("state")
	if mounts := slices.DeleteFunc(t.Args.Strings("options"), func(text string) bool { return !strings.HasPrefix(text, "o=") }); len(mounts) > 1 {
		t.Warn("Podman uses only the last `o=` in options. Join them with commas, as in `o=uid=1000,gid=1000`.")
	}
	if state == "quadlet" {
		return planQuadlet(t.Call, t.Args, volumeQuadlet())
	}
	if err := checkQuadletState(t.Args); err != nil {
		return nil, err
	}
	if err := t.reportVersion(); err != nil {
		return nil, err
	}
	old, err := t.find("Name", "Name")
	if err != nil {
		return nil, err
	}
	if old.Get("Name").Str != t.name {
		old = gjson.Result{}
	}
	report := func(found gjson.Result) {
		t.Result["volume"] = facts(found)
		if state == "mounted" && found.Exists() {
			t.Result["mount_point"] = found.Get("Mountpoint").Str
		}
	}
	reportAnew := func() error {
		found, err := t.podman.inspect("volume", t.name)
		report(found)
		return err
	}
	if state == "absent" {
		return planVolumeRemoval(t, old)
	}
	report(old)
	switch {
	case state == "unmounted":
		return planVolumeUnmount(t, old, reportAnew)
	case !old.Exists():
		t.note("created %s", t.name)
		commands := [][]string{volumeCreateArgs(t, t.name)}
		if state == "mounted" {
			t.note("mounted %s", t.name)
			commands = append(commands, volumeMountArgs(t, "mount"))
		}
		return t.steps(t.stateDiff("absent", state), reportAnew, commands...), nil
	case state == "mounted":
		warnOfUnappliedSettings(t, old)
		if isPlainVolume(old) || old.Get("MountCount").Int() > 0 {
			return &module.Plan{}, nil
		}
		t.note("mounted %s", t.name)
		return t.steps(t.stateDiff("unmounted", state), reportAnew, volumeMountArgs(t, "mount")), nil
	}
	if differences := volumeDifferences(t.Args, old); len(differences) > 0 || t.Args.Bool("recreate") {
		return planVolumeReplacement(t, old, differences, reportAnew)
	}
	return &module.Plan{}, nil
}

func volumeCreateArgs(t *resourceTask, name string) []string {
	args, argv := t.Args, []string{"volume", "create", name}
	if driver := args.String("driver"); driver != "" {
		argv = append(argv, "--driver", driver)
	}
	return slices.Concat(argv, eachWithFlag("--label", volumeLabelArgs(t)...),
		eachWithFlag("--opt", args.Strings("options")...))
}

// volumeLabelArgs spells the labels. Older Podmans read the flag as CSV, which their help shows as the type `strings`.
func volumeLabelArgs(t *resourceTask) []string {
	pairs := sortedPairs(textsOfDict(t.Args.Dict("label")))
	if !strings.ContainsAny(strings.Join(pairs, ""), ",\"\r\n") {
		return pairs
	}
	// A Podman that cannot answer fails the command that follows, too.
	if help, _ := t.podman.query("volume", "create", "--help"); strings.Contains(help, "--label strings ") {
		for i, pair := range pairs {
			pairs[i] = `"` + strings.ReplaceAll(pair, `"`, `""`) + `"`
		}
	}
	return pairs
}

// warnOfUnappliedSettings is for `state: mounted`, which takes an existing volume as it is.
func warnOfUnappliedSettings(t *resourceTask, old gjson.Result) {
	names := slices.DeleteFunc(volumeDifferences(t.Args, old).Options(), func(name string) bool { return !t.Args.Given(name) })
	if t.Args.Bool("recreate") {
		names = append(names, "recreate")
	}
	if len(names) > 0 {
		t.Warn("`state: mounted` does not replace volume %s, so this was not applied: %s. Use `state: present` first.", t.name, strings.Join(names, ", "))
	}
}

func volumeMountArgs(t *resourceTask, verb string) []string {
	if os.Geteuid() != 0 {
		return []string{"unshare", t.podman.executable, "volume", verb, t.name}
	}
	return []string{"volume", verb, t.name}
}

// isPlainVolume reports whether the volume is just a folder, with nothing to mount.
func isPlainVolume(found gjson.Result) bool {
	return found.Get("Driver").Str == "local" && !found.Get("Options.device").Exists() && !found.Get("Options.type").Exists()
}

func volumeDifferences(args option.Args, found gjson.Result) (differences replace.Differences) {
	if before, after := found.Get("Driver").Str, cmp.Or(args.String("driver"), "local"); before != after {
		differences.Add("driver", before, after)
	}
	if before, after := textsOfObject(found.Get("Labels")), textsOfDict(args.Dict("label")); !maps.Equal(before, after) {
		differences.Add("label", before, after)
	}
	wanted := map[string]string{}
	for _, text := range args.Strings("options") {
		key, setting, _ := strings.Cut(text, "=")
		wanted[key] = setting
	}
	if timeout := found.Get("Timeout"); timeout.Exists() {
		wanted["o"] = strings.ReplaceAll(wanted["o"], "timeout="+timeout.String(), "")
	}
	if before, after := canonicalVolumeOptions(textsOfObject(found.Get("Options"))), canonicalVolumeOptions(wanted); !maps.Equal(before, after) {
		differences.Add("options", before, after)
	}
	return differences
}

// canonicalVolumeOptions drops the keys that Podman derives from `o`, and orders `o` by name.
func canonicalVolumeOptions(options map[string]string) map[string]string {
	if options["NOQUOTA"] != "" {
		options["o"] += ",noquota" // This one it moves out of `o`.
	}
	for _, derived := range []string{"UID", "GID", "SIZE", "INODES", "NOQUOTA"} {
		delete(options, derived)
	}
	mount := strings.FieldsFunc(options["o"], func(r rune) bool { return r == ',' })
	slices.Sort(mount)
	if options["o"] = strings.Join(slices.Compact(mount), ","); len(mount) == 0 {
		delete(options, "o")
	}
	return options
}

func planVolumeRemoval(t *resourceTask, old gjson.Result) (*module.Plan, error) {
	if !old.Exists() {
		return &module.Plan{}, nil
	}
	users, err := t.users("volume=" + t.name)
	if err != nil {
		return nil, err
	}
	warnOfVolumeUsers(t, users)
	t.note("deleted %s", t.name)
	return t.steps(t.stateDiff("present", "absent"), func() error { return nil }, []string{"volume", "rm", "-f", t.name}), nil
}

func warnOfVolumeUsers(t *resourceTask, users []string) {
	if len(users) > 0 {
		t.Warn("Removing volume %s also removes the containers that use it: %s.", t.name, strings.Join(users, ", "))
	}
}

func planVolumeUnmount(t *resourceTask, old gjson.Result, after func() error) (*module.Plan, error) {
	if !old.Exists() {
		return nil, fmt.Errorf("volume %s does not exist, so it cannot be unmounted", t.name)
	}
	// Podman counts mounts, and each running container holds one that is not ours to undo.
	running, err := t.users("volume="+t.name, "status=running", "status=paused")
	mounts := int(old.Get("MountCount").Int()) - len(running)
	if err != nil || mounts <= 0 {
		return &module.Plan{}, err
	}
	t.note("unmounted %s", t.name)
	return t.steps(t.stateDiff("mounted", "unmounted"), after, slices.Repeat([][]string{volumeMountArgs(t, "unmount")}, mounts)...), nil
}

func planVolumeReplacement(t *resourceTask, old gjson.Result, differences replace.Differences, after func() error) (*module.Plan, error) {
	users, err := t.users("volume=" + t.name)
	if err != nil {
		return nil, err
	}
	remove := []string{"volume", "rm", "-f", t.name}
	if t.Args.Bool("recreate") {
		warnOfVolumeUsers(t, users)
	} else if stakes := volumeStakes(t, old, users); len(stakes) > 0 {
		return nil, fmt.Errorf("volume %s must be replaced (%s), but %s; nothing was changed. "+
			"Set `recreate: true` to replace it, which removes its data and the containers that use it",
			t.name, differences.Reason(), strings.Join(stakes, " and "))
	} else {
		// Without -f Podman refuses if a container has come since we looked.
		remove = []string{"volume", "rm", t.name}
	}
	t.note("recreated %s", t.name)
	plan := t.steps(differences.Diffs("volume "+t.name), after, remove, volumeCreateArgs(t, t.name))
	swap := plan.Apply
	plan.Apply = func() error {
		if err := tryVolumeSettings(t); err != nil {
			return fmt.Errorf("volume %s was left as it is, for Podman refuses the new settings: %w", t.name, err)
		}
		return swap()
	}
	return plan, nil
}

// tryVolumeSettings makes and removes a volume like the wanted one. It first removes one that a killed run left.
func tryVolumeSettings(t *resourceTask) error {
	trial := t.name + ".gopack-new"
	if _, err := t.podman.query("volume", "rm", trial); err != nil && !isNotFound(err) {
		return err
	}
	create := volumeCreateArgs(t, trial)
	if _, err := t.podman.query(create...); err != nil {
		return t.podman.explain(err, create)
	}
	_, err := t.podman.query("volume", "rm", trial)
	return err
}

// volumeStakes says what replacing the volume would lose.
func volumeStakes(t *resourceTask, found gjson.Result, users []string) (stakes []string) {
	if len(users) > 0 {
		stakes = append(stakes, "it is used by "+strings.Join(users, ", "))
	}
	if driver := found.Get("Driver").Str; driver == "image" {
		return stakes
	} else if driver != "local" {
		return append(stakes, "its driver "+driver+" may hold data")
	}
	path := found.Get("Mountpoint").Str
	if empty, err := isEmptyVolume(t, path); err != nil {
		return append(stakes, fmt.Sprintf("it may hold data (%v)", err))
	} else if !empty {
		return append(stakes, "it holds data in "+path)
	}
	return stakes
}

func isEmptyVolume(t *resourceTask, path string) (bool, error) {
	dir, err := os.Open(path)
	if errors.Is(err, os.ErrPermission) && os.Geteuid() != 0 {
		// A rootless volume may belong to one of the user's subordinate IDs.
		listing, err := t.podman.query("unshare", "ls", "-A", path)
		return listing == "", err
	} else if err != nil {
		return false, err
	}
	defer func() { _ = dir.Close() }()
	if _, err = dir.Readdirnames(1); errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}
