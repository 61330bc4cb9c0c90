package docker

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Volume is docker_volume.
var Volume = &module.Module{
	Name:    "docker_volume",
	Peers:   []string{"community.docker.docker_volume"},
	Group:   "docker",
	Summary: "Manage a Docker volume",
	Description: []string{
		"Creates or removes a named volume. Docker cannot change a volume, and making it again loses its data, " +
			"so one that differs from the task is kept, with a warning, unless `recreate` says otherwise.",
	},
	Options: withSharedOptions(option.Table{
		{Name: "volume_name", Aliases: []string{"name"}, Required: true, Doc: "The volume's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the volume should exist."},
		{Name: "driver", Default: "local", Doc: "The volume driver."},
		{Name: "driver_options", Type: option.Dict, Doc: "Options for the driver."},
		{Name: "labels", Type: option.Dict, Doc: "Labels that the volume should have."},
		{Name: "recreate", Default: "never", Choices: []string{"always", "never", "options-changed"},
			Doc: "When to remove an existing volume, with its data, and make it again."},
	}),
	Examples: `
- name: Keep the database's files in a volume
  gopack.core.docker_volume:
    name: pgdata
    labels:
      backup: nightly
`,
	Returns: []module.Return{
		{Name: "volume", Type: option.Dict, When: "`state` is `present`", Doc: "What `docker volume inspect` shows."},
		actionsReturn,
	},
	Logic: module.Converges(runVolume),
}

type volumeOptions struct {
	sharedOptions
	Name                    string `option:"volume_name"`
	State, Driver, Recreate string
	DriverOptions, Labels   *value.Dict

	// spec is filled in by Validate.
	spec docker.VolumeSpec
}

func (o *volumeOptions) Validate() (err error) {
	o.spec = docker.VolumeSpec{Driver: o.Driver, Options: texts(o.DriverOptions)}
	o.spec.Labels, err = labels(o.Labels)
	return err
}

// volumeTask is one run of docker_volume.
type volumeTask struct {
	*volumeOptions
	call   *module.Call
	daemon *docker.Client
	// found is the volume as it was last seen, or nil.
	found *docker.Volume
}

func runVolume(call *module.Call, o *volumeOptions) (err error) {
	if err := checkName("volume", o.Name); err != nil {
		return o.refuseName(call, "volume", o.Name, o.State, err)
	}
	t := &volumeTask{volumeOptions: o, call: call}
	if t.daemon, err = connect(call, o.Settings); err != nil {
		return err
	}
	err = o.converge(call, "volume", o.Name, t, t.undoer())
	if t.State == "present" {
		call.Result["volume"] = orZero(t.found).JSON
	}
	return err
}

func (t *volumeTask) inspect() (err error) {
	t.found, err = t.daemon.Volume(t.Name)
	return err
}

func (t *volumeTask) plan() (*converge.Change, error) {
	err := t.inspect()
	exists, wanted := t.found != nil, t.State == "present"
	if err != nil || !exists && !wanted {
		return nil, err
	}
	change := &converge.Change{}
	if exists != wanted {
		change.Differences.Add("exists", exists, wanted)
	} else if change.Differences = t.compare(); len(change.Differences) == 0 && t.Recreate != "always" {
		return nil, nil
	} else if t.Recreate == "never" {
		t.call.Warn("The volume %s is kept as it is, though %s. To make it again without its data, set recreate: options-changed.",
			t.Name, change.Differences.Reason())
		return nil, nil
	}
	if exists && wanted {
		trial := step("try the new settings of the volume "+t.Name, t.trySettings)
		trial.Undo = t.undoer().Saving(t.found.VolumeSpec)
		change.Steps = append(change.Steps, trial)
	}
	if exists {
		err = t.checkUnused()
		change.Steps = append(change.Steps, step("remove the volume "+t.Name, func() error { return t.daemon.RemoveVolume(t.Name) }))
	}
	if wanted {
		change.Steps = append(change.Steps, step("create the volume "+t.Name, func() error { return t.daemon.CreateVolume(t.Name, t.spec) }))
	}
	return change, err
}

func (t *volumeTask) compare() (differences converge.Differences) {
	if t.found.Driver != t.Driver {
		differences.Add("driver", t.found.Driver, t.Driver)
	}
	addMissing(&differences, "driver_options", t.found.Options, t.spec.Options)
	addMissing(&differences, "labels", t.found.Labels, t.spec.Labels)
	return differences
}

// checkUnused passes in check mode, where an earlier task has not really removed the container.
func (t *volumeTask) checkUnused() error {
	if t.call.Check {
		return nil
	}
	users, err := t.daemon.ContainersUsing("volume", t.Name)
	if len(users) > 0 {
		return fmt.Errorf("cannot remove the volume %s: it is in use by %s; remove those containers first", t.Name, strings.Join(users, ", "))
	}
	return err
}

// trySettings makes a second volume. If the driver refuses the new settings, the old volume still has its data.
func (t *volumeTask) trySettings() error {
	name := t.trialName()
	if err := t.daemon.CreateVolume(name, t.spec); err != nil {
		return fmt.Errorf("%w. The volume is as it was", err)
	}
	return t.daemon.RemoveVolume(name)
}

func (t *volumeTask) trialName() string { return t.Name + ".gopack-new" }

// undoer saves a volume's settings. Its data cannot be put back.
func (t *volumeTask) undoer() converge.Undoer[docker.VolumeSpec] {
	return converge.Undoer[docker.VolumeSpec]{Kind: "docker volume", Undo: t.restore, Worked: func(old docker.VolumeSpec) (bool, error) {
		err := t.inspect()
		return t.found != nil && !reflect.DeepEqual(t.found.VolumeSpec, old), err
	}}
}

func (t *volumeTask) restore(old docker.VolumeSpec) (string, error) {
	trial, err := t.daemon.Volume(t.trialName())
	if trial != nil {
		err = t.daemon.RemoveVolume(trial.Name)
	}
	if err = cmp.Or(err, t.inspect()); err != nil || t.found != nil {
		return "", err
	}
	if err := t.daemon.CreateVolume(t.Name, old); err != nil {
		return "", converge.LeftChanged(fmt.Errorf("the old volume is gone, and cannot be made again: %w", err))
	}
	return "", converge.LeftChanged(errors.New("the volume was made again with its old settings, but without its data"))
}
