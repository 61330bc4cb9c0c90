package network

import (
	"cmp"
	"errors"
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
		return t.RunQuadlet(quadlet.Network(driverOptionName), t.replaceThroughService)
	}
	if err := common.ReportVersion(call.Result, t.Client, o.Debug); err != nil {
		return err
	}
	outcome, err := t.Converge(t.plan, t.replacer.Undoer())
	if o.State == "absent" && err == nil {
		return quadlet.Remove(call, "network", call.Args)
	} else if o.State == "absent" {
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

// errAttached is wrapped by the refusal to replace a network that has containers.
var errAttached = errors.New("which would cut off the containers")

// describeOld returns what it takes to put the network back. It refuses to replace one with containers, unless the task allows that.
func (t *task) describeOld(differences converge.Differences) (old savedNetwork, err error) {
	if old.Members, err = t.engine.Members(); err != nil {
		return old, err
	}
	if len(old.Members) > 0 && !t.Recreate {
		return old, fmt.Errorf("network %s must be replaced (%s), %w %s; nothing was changed. "+
			"Set `recreate: true` to replace it and connect them again",
			t.Name, differences.Reason(), errAttached, strings.Join(slices.Sorted(maps.Keys(old.Members)), ", "))
	}
	canNameBridge, err := t.Client.AtLeast(4, 5)
	old.ID, old.Settings = identity(t.network), append(observed(t.network).restoreArgs(t.Name, canNameBridge), t.labelFlags()...)
	return old, err
}

// labelFlags keeps the network's labels. No option sets labels, so they are somebody else's.
func (t *task) labelFlags() []string {
	return common.EachWithFlag("--label", common.Pairs(t.network.Labels)...)
}

func (t *task) planReplacement(differences converge.Differences) (*converge.Change, error) {
	old, err := t.describeOld(differences)
	if err != nil {
		return nil, err
	}
	create := append(t.createArgs(), t.labelFlags()...)
	// With Wanted, the next run finishes the job after a kill, even if its task no longer says `recreate`.
	old.Wanted = &create
	step := t.replacer.Replace("recreated "+t.Name, old, create)
	step.Commands = []string{t.Client.Line("network", "rm", t.Name), t.Client.Line(create...)}
	return &converge.Change{Differences: differences, Steps: []converge.Step{step}}, versions.CheckCommand(t.Client, create, nil)
}

// replaceThroughService removes a network that differs from its Quadlet file, because the service creates one only if it is missing.
func (t *task) replaceThroughService(service quadlet.Rollout) error {
	_, err := t.Converge(func() (*converge.Change, error) {
		if err := t.observe(); t.network == nil {
			return nil, err
		}
		// Options that we cannot read, such as one with a variable of systemd's in it, are left to the service.
		differences, _ := t.differences()
		if differences = service.Decide(differences); len(differences) == 0 {
			return nil, nil
		}
		old, err := t.describeOld(differences)
		if errors.Is(err, errAttached) {
			return nil, service.Refuse(t.Call, err)
		}
		step := t.replacer.ReplaceBy("recreated "+t.Name, old, func() error { return service.Run(true) })
		step.Commands = []string{t.Client.Line("network", "rm", t.Name)}
		return &converge.Change{Steps: []converge.Step{step}}, err
	}, t.replacer.Undoer())
	return err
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
