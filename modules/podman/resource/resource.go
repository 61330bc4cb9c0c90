// Package resource holds what the modules for networks, volumes, secrets and images share.
package resource

import (
	"fmt"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/versions"
)

// Returns documents the keys that Task.Converge writes, and the one of the `debug` option.
var Returns = slices.Concat(common.Returns, []module.Return{common.VersionReturn})

// Options is embedded in each module's struct of options.
type Options struct {
	Name, State, Executable string
}

// CheckName refuses a name that Podman would read as a flag. A removal accepts any name, and finds nothing.
func (o Options) CheckName(kind string) error {
	if o.State != "absent" && (o.Name == "" || o.Name[0] == '-') {
		return fmt.Errorf("%q cannot be the name of a %s: it must not be empty or begin with a dash", o.Name, kind)
	}
	return nil
}

// Task is one task on one resource.
type Task struct {
	Call       *module.Call
	Client     *podman.Client
	kind, name string
}

// NewTask returns the task for a kind of resource, such as "network".
func NewTask(call *module.Call, kind string, options Options) Task {
	return Task{Call: call, Client: podman.New(call.Host, options.Executable), kind: kind, name: options.Name}
}

// Converge carries out the plan, and reports the actions and commands.
func (t Task) Converge(plan converge.Plan, undoers ...converge.AnyUndoer) (converge.Outcome, error) {
	outcome, err := t.Call.Converge(converge.Resource{Kind: t.kind, Name: t.name, Scope: common.Scope(t.kind), Plan: plan, Undoers: undoers})
	common.Report(t.Call.Result, t.Client, outcome)
	return outcome, err
}

// WriteQuadlet serves `state: quadlet`.
func (t Task) WriteQuadlet(kind quadlet.Kind) error { return t.RunQuadlet(kind, nil) }

// RunQuadlet is WriteQuadlet with a quadlet.Task.Wrap.
func (t Task) RunQuadlet(kind quadlet.Kind, wrap func(quadlet.Rollout) error) error {
	common.Report(t.Call.Result, t.Client, converge.Outcome{})
	return quadlet.Converge(t.Call, quadlet.Task{
		Kind: kind, Args: t.Call.Args, Client: t.Client, CheckFlags: versions.For(t.kind+" create", nil), Wrap: wrap,
	})
}

// Step returns a step that runs one podman command.
func (t Task) Step(action string, args ...string) converge.Step {
	return converge.Step{Action: action, Commands: []string{t.Client.Line(args...)}, Do: func() error {
		// If we are killed, the next run waits for these commands. Others might pass the lock on to a process that stays.
		verb := podman.Verb(args)
		if _, err := t.Client.Run(host.Command{Argv: args, Changes: true, KeepLocks: verb == "create" || verb == "rm"}); err != nil {
			return fmt.Errorf("cannot change %s %s: %w", t.kind, t.name, versions.Explain(t.Client, err, args))
		}
		return nil
	}}
}

// StateChange returns the change of a resource that comes, goes or is mounted.
func StateChange(before, after string, steps ...converge.Step) *converge.Change {
	return &converge.Change{Differences: converge.Differences{{Option: "state", Before: before, After: after}}, Steps: steps}
}
