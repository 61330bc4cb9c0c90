// Package pod holds podman_pod.
package pod

import (
	"errors"
	"fmt"
	"slices"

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

// Module is podman_pod.
var Module = &module.Module{
	Name:  "podman_pod",
	Peers: []string{"containers.podman.podman_pod"},
	Group: "podman",
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The pod's name."},
		{Name: "state", Default: "created",
			Choices: []string{"created", "killed", "restarted", "absent", "started", "stopped", "paused", "unpaused", "quadlet"},
			Doc: "`created`, `started`, `killed`, `paused` and `unpaused` first make the pod match the task. " +
				"`stopped` and `restarted` act on the pod as it is. `absent` removes it with its members. `quadlet` writes a Quadlet file instead."},
		{Name: "recreate", Type: option.Bool, Default: false, Doc: "Replace the pod even if nothing differs. Its members are removed."},
		generate.Option,
		common.ExecutableOption,
		{Name: "debug", Type: option.Bool, Default: false, Doc: "Also return `podman_version`."},
	}, flagTable.Options(), quadlet.Table),
	Summary: "Manage a Podman pod",
	Description: []string{
		"Compares the task with the command that made the pod, by meaning.",
		"A pod that differs is replaced, and its members are removed, but only after a trial pod has shown that the new settings work. " +
			"A task that gives only a name and a state never replaces a pod that has members.",
	},
	Examples: `- name: Make a pod with a fixed address
  gopack.core.podman_pod:
    name: shop
    network: ["lan:ip=10.42.0.220"]
    publish: ["8080:80"]

- name: Start it with its members
  gopack.core.podman_pod:
    name: shop
    state: started
`,
	Returns: append([]module.Return{
		{Name: "pod", Type: option.Dict, Doc: "What `podman pod inspect` says. Empty if there is no pod."},
	}, workload.Returns...),
	Logic: module.Converges(run),
}

type options struct {
	quadlet.FileOptions
	Name, State, Executable string
	Recreate, Debug         bool
	// These are flags too. A trial pod cannot have them, so they are checked apart.
	InfraName, InfraConmonPidfile, PodIDFile string
}

func (o *options) Validate() error {
	if o.State == "absent" || o.State == "quadlet" {
		return nil
	}
	return errors.Join(workload.CheckName("pod", o.Name), o.CheckState(o.State))
}

// task is one run of the module.
type task struct {
	*options
	call     *module.Call
	client   *podman.Client
	services workload.Services
	units    *generate.Units
	// wanted is the task as a command. It is nil for a removal, which reads none of the settings.
	wanted *grammar.Command

	// The rest is for the result.
	pod       *podman.Pod
	output    host.Output
	reason    string
	unitTexts map[string]string
}

func run(call *module.Call, o *options) error {
	client := podman.New(call.Host, o.Executable)
	t := &task{
		options: o, call: call, client: client, services: workload.Services{Call: call},
		units: generate.For(client, call.Args, o.Name), unitTexts: map[string]string{},
	}
	outcome, err := t.converge()
	common.Report(call.Result, client, outcome)
	call.Result["stdout"], call.Result["stderr"] = t.output.Stdout, t.output.Stderr
	call.Result["pod"], call.Result["podman_systemd"] = common.Facts(nil), t.unitTexts
	if t.pod != nil {
		call.Result["pod"] = t.pod.Raw
	}
	if t.reason != "" {
		call.Result["reason"] = t.reason
	}
	return err
}

func (t *task) converge() (outcome converge.Outcome, err error) {
	file := quadlet.Task{Kind: quadlet.Pod(), Args: t.call.Args, Client: t.client, CheckFlags: workload.FlagChecker(flagTable, true)}
	if t.State == "quadlet" {
		return outcome, quadlet.Converge(t.call, file)
	}
	if t.State != "absent" {
		if t.wanted, err = grammar.Parse(append([]string{"podman"}, t.createArgs()...)); err != nil {
			return outcome, fmt.Errorf("cannot read the options of the pod %s: %w", t.Name, err)
		}
	}
	t.call.Result["podman_quadlet"] = quadlet.Text(t.call, file)
	if err := common.ReportVersion(t.call.Result, t.client, t.Debug); err != nil {
		return outcome, err
	}
	outcome, err = t.call.Converge(converge.Resource{
		Kind: "pod", Name: t.Name, Scope: common.Scope("pod"), Plan: t.plan,
		Undoers: []converge.AnyUndoer{t.trialUndoer(), t.replacementUndoer()},
	})
	if err == nil && t.State == "absent" {
		err = quadlet.Remove(t.call, "pod", t.call.Args)
	}
	// Check mode does not plan while a recovery is due, so the pod may not have been looked at.
	if outcome.Ran || outcome.Changed && t.pod == nil && t.call.Check {
		var inspectErr error
		t.pod, inspectErr = t.client.Pod(t.Name)
		err = errors.Join(err, inspectErr)
	}
	return outcome, err
}

func (t *task) createArgs() []string {
	return append([]string{"pod", "create", "--name", t.Name}, flagTable.Words(t.call.Args)...)
}
