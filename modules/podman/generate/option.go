package generate

import (
	"errors"
	"path/filepath"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/option"
	"gopack/internal/rollout/file"
	"gopack/internal/value"
)

// Option is `generate_systemd` of containers and pods. For reads it.
var Option = option.Option{
	Name: "generate_systemd", Type: option.Dict, Default: value.NewDict(), Forwarded: true,
	Doc: "Make systemd units with `podman generate systemd`, and return them as `podman_systemd`.",
	Options: slices.Concat(option.Table{
		{Name: "path", Doc: "The folder to write the units to. With `state: absent` they are removed from it."},
		{Name: "names", Type: option.Bool, Default: true, Doc: namesDoc},
		{Name: "restart_policy", Choices: append([]string{"no"}, restartPolicies...), Doc: restartDoc},
		{Name: "stop_timeout", Aliases: []string{"time"}, Type: option.Int, Doc: stopTimeoutDoc},
	}, sharedTable),
}

// Units are the units that a container's or pod's task asks for.
type Units struct {
	// Wanted reports that the task gives `generate_systemd` anything.
	Wanted bool
	// New reports units that create the container or pod when they start.
	New bool
	// Dir is the folder for the files. It is empty if the task asks for none.
	Dir string

	client *podman.Client
	args   []string
}

// For reads `generate_systemd` from the arguments of a container or pod. It starts no program.
func For(client *podman.Client, args option.Args, name string) *Units {
	settings := args.Sub(Option.Name)
	// Only Validate can make Read fail, and this struct has none.
	o, _ := option.Read[struct {
		Path       string
		Names, New bool
	}](settings)
	return &Units{
		Wanted: slices.ContainsFunc(Option.Options, func(row option.Option) bool { return settings.Given(row.Name) }),
		New:    o.New, Dir: client.Host.ExpandPath(o.Path), client: client, args: command(settings, name, o.Names),
	}
}

// Plan returns the value of `podman_systemd`, and the Change that writes the files. The container or pod must exist.
func (u *Units) Plan() (map[string]string, *converge.Change, error) {
	if !u.Wanted {
		return map[string]string{}, &converge.Change{}, nil
	}
	units, err := generate(u.client, u.args)
	if err != nil {
		return nil, nil, err
	}
	change, err := planFiles(u.client.Host, u.Dir, units, false)
	return units, change, err
}

// Remove removes the files. Call it in a step, while the container or pod still exists.
func (u *Units) Remove() error {
	if u.Dir == "" {
		return nil
	}
	units, err := generate(u.client, u.args)
	for unit := range units {
		// Restoring the snapshot of a missing file removes the file.
		err = errors.Join(err, file.Snapshot{Path: u.client.Host.Abs(filepath.Join(u.Dir, unit+".service"))}.Restore())
	}
	return err
}
