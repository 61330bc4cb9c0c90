package docker

import (
	"context"
	"fmt"
	"strings"

	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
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
	Options: withDaemonOptions(option.Table{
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
	Plan: planVolume,
}

type volumeTask struct {
	*daemon
	name            string
	labels, options entries
}

func planVolume(call *module.Call) (*module.Plan, error) {
	task := &volumeTask{name: call.Args.String("volume_name"), options: texts(call.Args.Dict("driver_options"))}
	err := checkName("volume", task.name)
	if err != nil {
		return planBadName(call, err, "/volumes", "Volumes.#.Name", task.name)
	}
	if task.labels, err = labels(call.Args.Dict("labels")); err != nil {
		return nil, err
	}
	if task.daemon, err = connect(call); err != nil {
		return nil, err
	}
	report := func() error { _, err := task.observe(); return err }
	return task.plan(&subject{kind: "volume", name: task.name, decide: task.decide, report: report})
}

func (t *volumeTask) observe() (gjson.Result, error) {
	found, err := t.inspectVolume(t.name)
	if t.call.Args.String("state") == "present" {
		t.call.Result["volume"] = verbatim(found)
	}
	return found, err
}

func (t *volumeTask) decide() (*work, error) {
	found, err := t.observe()
	if err != nil {
		return nil, err
	}
	todo, wanted := &work{}, t.call.Args.String("state") == "present"
	if found.Exists() != wanted {
		todo.differences.Add("exists", found.Exists(), wanted)
	} else if !wanted {
		return todo, nil
	} else {
		todo.differences = t.compare(found)
		recreate := t.call.Args.String("recreate")
		if recreate == "never" && len(todo.differences) > 0 {
			t.call.Warn("The volume %s is kept as it is, though %s. To make it again without its data, set recreate: options-changed.",
				t.name, todo.differences.Reason())
		}
		if recreate == "never" || recreate == "options-changed" && len(todo.differences) == 0 {
			return &work{}, nil
		}
	}
	if found.Exists() {
		if err := t.checkUnused(); err != nil {
			return nil, err
		}
		if wanted {
			todo.add("try the new settings of the volume "+t.name, t.rehearse)
		}
		todo.add("remove the volume "+t.name, func() error { return t.remove(t.name) })
	}
	if wanted {
		todo.add("create the volume "+t.name, func() error { return t.create(t.name) })
	}
	return todo, nil
}

func (t *volumeTask) compare(found gjson.Result) (differences replace.Differences) {
	if have, want := found.Get("Driver").Str, t.call.Args.String("driver"); have != want {
		differences.Add("driver", have, want)
	}
	if have := mapping(found.Get("Options")); !t.options.within(have) {
		differences.Add("driver_options", have.shown(), t.options.shown())
	}
	if have := mapping(found.Get("Labels")); !t.labels.within(have) {
		differences.Add("labels", have.shown(), t.labels.shown())
	}
	return differences
}

// checkUnused is left out of check mode, where an earlier task has not really removed the container.
func (t *volumeTask) checkUnused() error {
	if t.call.Check {
		return nil
	}
	users, err := t.containersWith("volume", t.name)
	if len(users) > 0 {
		return fmt.Errorf("cannot remove the volume %s: it is in use by %s; remove those containers first", t.name, strings.Join(users, ", "))
	}
	return err
}

// rehearse finds out that the driver refuses the new settings while the data is still there.
func (t *volumeTask) rehearse() error {
	name := t.name + ".gopack-new"
	if err := t.create(name); err != nil {
		return fmt.Errorf("%w. The volume is as it was", err)
	}
	return t.remove(name)
}

func (t *volumeTask) create(name string) error {
	return t.within(0, func(ctx context.Context) error {
		_, err := t.api.VolumeCreate(ctx, client.VolumeCreateOptions{
			Name: name, Driver: t.call.Args.String("driver"), DriverOpts: t.options, Labels: t.labels,
		})
		return err
	})
}

func (t *volumeTask) remove(name string) error {
	_, err := ask(t.daemon, t.api.VolumeRemove, name, client.VolumeRemoveOptions{})
	return err
}
