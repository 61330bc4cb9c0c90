// Package volume is the module podman_volume.
package volume

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/resource"
	"gopack/modules/podman/versions"
)

// Module is podman_volume.
var Module = &module.Module{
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
		common.ExecutableOption, common.DebugOption,
	}, quadlet.Table),
	Examples: `- name: Create a volume
  gopack.core.podman_volume:
    name: pgdata
    label:
      backup: daily
`,
	Returns: slices.Concat([]module.Return{
		{Name: "volume", Type: option.Dict, Doc: "What `podman volume inspect` says. Empty if there is no volume."},
		{Name: "mount_point", When: "with `state: mounted`", Doc: "Where the volume's files are on the host."},
	}, resource.Returns, quadlet.Returns),
	Logic: module.Converges(run),
}

type options struct {
	resource.Options
	quadlet.FileOptions
	Label           *value.Dict
	Driver          string
	DriverOptions   []string `option:"options"`
	Recreate, Debug bool
}

func (o *options) Validate() error { return errors.Join(o.CheckName("volume"), o.CheckState(o.State)) }

type task struct {
	resource.Task
	*options
	// volume is what was seen last, or nil if there is no volume.
	volume *podman.Volume
}

func run(call *module.Call, o *options) error {
	t := &task{Task: resource.NewTask(call, "volume", o.Options), options: o}
	call.Result["volume"] = common.Facts(nil)
	if mounts := slices.DeleteFunc(slices.Clone(o.DriverOptions), func(text string) bool { return !strings.HasPrefix(text, "o=") }); len(mounts) > 1 {
		call.Warn("Podman uses only the last `o=` in options. Join them with commas, as in `o=uid=1000,gid=1000`.")
	}
	if o.State == "quadlet" {
		return t.RunQuadlet(quadlet.Volume(), t.replaceThroughService)
	}
	if err := common.ReportVersion(call.Result, t.Client, o.Debug); err != nil {
		return err
	}
	outcome, err := t.Converge(t.plan, t.undoer())
	if o.State == "absent" && err == nil {
		return quadlet.Remove(call, "volume", call.Args)
	} else if o.State == "absent" {
		return err
	}
	if outcome.Ran {
		err = cmp.Or(err, t.observe())
	}
	if t.volume != nil {
		call.Result["volume"] = t.volume.Raw
		if o.State == "mounted" {
			call.Result["mount_point"] = t.volume.Mountpoint
		}
	}
	return err
}

func (t *task) observe() (err error) {
	// Podman also answers to the start of a name, which is some other volume.
	if t.volume, err = podman.Inspect[podman.Volume](t.Client, "volume", t.Name); t.volume != nil && t.volume.Name != t.Name {
		t.volume = nil
	}
	return err
}

func (t *task) plan() (*converge.Change, error) {
	switch err := t.observe(); {
	case err != nil:
		return nil, err
	case t.State == "absent":
		return t.planRemoval()
	case t.State == "unmounted":
		return t.planUnmount()
	case t.volume == nil:
		create := t.createArgs(t.Name)
		change := resource.StateChange("absent", t.State, t.Step("created "+t.Name, create...))
		if t.State == "mounted" {
			change.Steps = append(change.Steps, t.mountStep("mounted "+t.Name, "mount"))
		}
		return change, versions.CheckCommand(t.Client, create, nil)
	case t.State == "mounted":
		return t.planMount(), nil
	}
	if differences := t.differences(); len(differences) > 0 || t.Recreate {
		create := t.createArgs(t.Name)
		steps, err := t.replacementSteps(differences, t.Step("recreated "+t.Name, create...))
		if err != nil {
			return nil, err
		}
		return &converge.Change{Differences: differences, Steps: steps}, versions.CheckCommand(t.Client, create, nil)
	}
	return nil, nil
}

func (t *task) planRemoval() (*converge.Change, error) {
	if t.volume == nil {
		return nil, nil
	}
	users, err := t.Client.ContainerNames("volume=" + t.Name)
	t.warnOfUsers(users)
	return resource.StateChange("present", "absent", t.Step("deleted "+t.Name, "volume", "rm", "-f", t.Name)), err
}

func (t *task) warnOfUsers(users []string) {
	if len(users) > 0 {
		t.Call.Warn("Removing volume %s also removes the containers that use it: %s.", t.Name, strings.Join(users, ", "))
	}
}

// planMount takes an existing volume as it is, and warns of the settings that it therefore ignores.
func (t *task) planMount() *converge.Change {
	given := map[string]bool{"driver": t.Driver != "", "label": t.Label != nil, "options": t.DriverOptions != nil}
	ignored := slices.DeleteFunc(t.differences().Options(), func(name string) bool { return !given[name] })
	if t.Recreate {
		ignored = append(ignored, "recreate")
	}
	if len(ignored) > 0 {
		t.Call.Warn("`state: mounted` does not replace volume %s, so this was not applied: %s. Use `state: present` first.", t.Name, strings.Join(ignored, ", "))
	}
	isPlainFolder := t.volume.Driver == "local" && t.volume.Options["device"] == "" && t.volume.Options["type"] == ""
	if isPlainFolder || t.volume.MountCount > 0 {
		return nil
	}
	return resource.StateChange("unmounted", "mounted", t.mountStep("mounted "+t.Name, "mount"))
}

func (t *task) planUnmount() (*converge.Change, error) {
	if t.volume == nil {
		return nil, fmt.Errorf("volume %s does not exist, so it cannot be unmounted", t.Name)
	}
	// Podman counts mounts. Each running container holds one, which must stay.
	running, err := t.Client.ContainerNames("volume="+t.Name, "status=running", "status=paused")
	mounts := t.volume.MountCount - len(running)
	if err != nil || mounts <= 0 {
		return nil, err
	}
	steps := slices.Repeat([]converge.Step{t.mountStep("", "unmount")}, mounts)
	steps[mounts-1].Action = "unmounted " + t.Name
	return resource.StateChange("mounted", "unmounted", steps...), nil
}

func (t *task) mountStep(action, verb string) converge.Step {
	if t.Call.Host.UID != 0 {
		return t.Step(action, "unshare", t.Client.Executable, "volume", verb, t.Name)
	}
	return t.Step(action, "volume", verb, t.Name)
}
