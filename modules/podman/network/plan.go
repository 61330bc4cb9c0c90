package network

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/journal"
	"gopack/internal/module"
	rollout "gopack/internal/rollout/network"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/resource"
	"gopack/modules/podman/versions"
)

type task struct {
	resource.Task
	*options
	engine   engine
	replacer *rollout.Replacer[[]string, member]
	// opt holds the driver's options as KEY=VALUE, under Podman's names.
	opt []string
	// network is what was seen last, or nil if there is no network.
	network *podman.Network
}

// savedNetwork has the arguments of `podman network create` as its settings.
type savedNetwork = rollout.Saved[[]string, member]

func run(call *module.Call, o *options) error {
	t := &task{Task: resource.NewTask(call, "network", o.Options), options: o, opt: driverPairs(call.Args.Sub("opt"))}
	t.engine = engine{client: t.Client, name: o.Name}
	t.replacer = &rollout.Replacer[[]string, member]{Engine: t.engine}
	call.Result["network"] = common.Facts(nil)
	if o.State == "quadlet" {
		return t.WriteQuadlet(quadlet.Network(driverOptionName))
	}
	if err := common.ReportVersion(call.Result, t.Client, o.Debug); err != nil {
		return err
	}
	outcome, err := t.Converge(t.plan, t.replacer.Undoer())
	if o.State == "absent" {
		return err
	}
	if outcome.Ran {
		err = cmp.Or(err, t.observe())
	}
	if t.network != nil {
		call.Result["network"] = t.network.Raw
	}
	return err
}

func (t *task) observe() (err error) {
	t.network, err = t.engine.find()
	return err
}

func (t *task) plan() (*converge.Change, error) {
	if err := t.observe(); err != nil {
		return nil, err
	}
	disconnected, oldFile := t.readFormat1()
	switch {
	case t.State == "absent":
		return t.planRemoval(oldFile), nil
	case oldFile != "":
		return t.planReconnection(disconnected, oldFile), nil
	case t.network == nil:
		create := t.createArgs()
		return resource.StateChange("absent", "present", t.Step("created "+t.Name, create...)), versions.CheckCommand(t.Client, create, nil)
	}
	differences, err := t.differences()
	if err != nil || len(differences) == 0 && !t.Recreate {
		return nil, err
	}
	return t.planReplacement(differences)
}

func (t *task) planRemoval(oldFile string) *converge.Change {
	change := &converge.Change{}
	if t.network != nil {
		remove := []string{"network", "rm", t.Name}
		if t.Force {
			remove = append(remove, "--force")
		}
		change = resource.StateChange("present", "absent", t.Step("deleted "+t.Name, remove...))
	}
	if oldFile != "" {
		change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: func() error { return os.Remove(oldFile) }})
	}
	return change
}

func (t *task) planReplacement(differences converge.Differences) (*converge.Change, error) {
	members, err := t.engine.Members()
	if err != nil {
		return nil, err
	}
	if len(members) > 0 && !t.Recreate {
		return nil, fmt.Errorf("network %s must be replaced (%s), which would cut off the containers %s; nothing was changed. "+
			"Set `recreate: true` to replace it and connect them again",
			t.Name, differences.Reason(), strings.Join(slices.Sorted(maps.Keys(members)), ", "))
	}
	canNameBridge, err := t.Client.AtLeast(4, 5)
	if err != nil {
		return nil, err
	}
	// No option sets labels, so those that the network has are somebody else's, and stay.
	labels := common.EachWithFlag("--label", common.Pairs(t.network.Labels)...)
	create, restore := append(t.createArgs(), labels...), append(observed(t.network).restoreArgs(t.Name, canNameBridge), labels...)
	// With Wanted, the next run finishes the job after a kill, even if its task no longer says `recreate`.
	step := t.replacer.Replace("recreated "+t.Name, savedNetwork{ID: identity(t.network), Settings: restore, Members: members, Wanted: &create}, create)
	step.Commands = []string{t.Client.Line("network", "rm", t.Name), t.Client.Line(create...)}
	return &converge.Change{Differences: differences, Steps: []converge.Step{step}}, versions.CheckCommand(t.Client, create, nil)
}

// readFormat1 returns the containers that a killed run of release 0.1 took off the network, and the file that lists them.
func (t *task) readFormat1() (members map[string]member, path string) {
	var listed []struct {
		Name string
		member
	}
	path = journal.ReadFormat1(t.Call.Host, host.Key{Scope: common.Scope("network"), Name: t.Client.Executable + " " + t.Name}, ".note", &listed)
	members = map[string]member{}
	for _, item := range listed {
		members[item.Name] = item.member
	}
	return members, path
}

// planReconnection recovers from release 0.1. It did not save the old settings, so a missing network gets the task's.
func (t *task) planReconnection(members map[string]member, oldFile string) *converge.Change {
	undo := t.replacer.Undoer().Saving(savedNetwork{ID: identity(t.network), Settings: t.createArgs(), Members: members})
	undo.OldFile = oldFile
	return &converge.Change{Interrupted: undo}
}
