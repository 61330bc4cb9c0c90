package container

import (
	"cmp"
	"encoding/json"
	"strconv"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
	"gopack/modules/podman/generate"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/workload"
)

// task is what podman_container, or one item of podman_containers, wants of one container.
type task struct {
	*options
	call     *module.Call
	args     option.Args
	client   *podman.Client
	engine   *engine
	services workload.Services
	units    *generate.Units

	// words is the option `command` as a list.
	words []string
	// wanted is the task as a command. It is nil without an image.
	wanted *grammar.Command
	// cmdArgsErr says why `cmd_args` could not be read. If it is set, wanted lacks them.
	cmdArgsErr error

	// repeated reports that an earlier item of podman_containers has the same name.
	repeated bool
	// removedEarlier names the containers that earlier items remove.
	removedEarlier []string
	// dependencies is optional. The items of podman_containers share it, so that they list the host's containers once.
	dependencies *podman.Dependencies
	// decided is optional. The first plan uses it, and does not look at the host.
	decided *decision

	// created reports that this run has made the new container.
	created bool

	// The rest is for the result. output is that of the main command, such as `podman run`.
	container *podman.Container
	observed  bool
	output    host.Output
	reason    string
	unitTexts map[string]string
}

// newTask returns a task even with an error, so that the result has all its keys.
func newTask(call *module.Call, args option.Args, o *options, client *podman.Client) (*task, error) {
	t := &task{
		options: o, call: call, args: args, client: client, services: workload.Services{Call: call},
		units: generate.For(client, args, o.Name), unitTexts: map[string]string{},
	}
	t.engine = &engine{task: t}
	for _, text := range []string{o.StopTime, o.RestartTime, o.DeleteTime} {
		seconds, _ := strconv.Atoi(text)
		client.AllowStop(float64(seconds))
	}
	if o.Image == "" || o.State == "absent" || o.State == "quadlet" {
		return t, nil
	}
	return t, t.readWanted()
}

func (t *task) converge() (converge.Outcome, error) {
	if t.State == "quadlet" {
		return converge.Outcome{}, quadlet.Converge(t.call, t.quadletTask())
	}
	outcome, err := t.call.Converge(t.resource(t.plan))
	if err == nil && t.State == "absent" {
		err = quadlet.Remove(t.call, "container", t.args)
	}
	// Check mode does not plan while a recovery is due, so the container may not have been looked at.
	if outcome.Ran || !t.observed && err == nil {
		var inspectErr error
		t.container, inspectErr = t.inspect()
		err = cmp.Or(err, inspectErr)
	}
	return outcome, err
}

func (t *task) resource(plan converge.Plan) converge.Resource {
	return converge.Resource{
		Kind: "container", Name: t.Name, Scope: common.LockScope, Plan: plan,
		Undoers: []converge.AnyUndoer{t.replacementUndoer(), t.newPodUndoer(), t.conversionUndoer()},
	}
}

// inspect returns the task's container as it is now, or nil.
func (t *task) inspect() (*podman.Container, error) { return t.client.Container(t.Name) }

func (t *task) quadletTask() quadlet.Task {
	source := quadlet.ContainerSource{
		LocalImage: localImageName(t.Image), PullFlags: flagTable.Words(t.args, pullOptions...),
		AwaitHealth: func(name string) error { return t.awaitHealthOf(name, true) },
		Stale: func(description json.RawMessage) (converge.Differences, error) {
			container, err := podman.Decode[podman.Container](description)
			if err != nil {
				return nil, err
			}
			return staleInputs(t.client, container, t.ImageStrict)
		},
	}
	return quadlet.Task{
		Kind: quadlet.Container(source), Args: t.args, Client: t.client, CheckFlags: workload.FlagChecker(flagTable, false), Wrap: t.convertToQuadlet,
	}
}
