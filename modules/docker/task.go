// Package docker holds the modules that manage Docker through its Engine API.
package docker

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/module/dockeroption"
	"gopack/internal/option"
)

var actionsReturn = module.Return{Name: "actions", Type: option.List, When: "in check mode, or with `debug`", Doc: "The steps that the task takes."}

// withSharedOptions completes the table of a module that changes something. Its struct embeds sharedOptions.
func withSharedOptions(own option.Table) option.Table {
	debug := option.Option{Name: "debug", Type: option.Bool, Default: false, Doc: "Return `actions` outside check mode too."}
	return slices.Concat(own, dockeroption.Table(), option.Table{debug})
}

type sharedOptions struct {
	dockeroption.Options
	Debug bool
}

func connect(call *module.Call, settings docker.Settings) (*docker.Client, error) {
	if settings.Timeout <= 0 {
		return nil, errors.New("timeout must be 1 or more")
	}
	daemon, err := docker.Connect(call.Host, settings)
	if err == nil {
		daemon.Warn = call.Warn
	}
	return daemon, err
}

// key chooses an object's lock and journal. It is the key of release 0.1.
func (o sharedOptions) key(kind, name string) host.Key {
	return host.Key{Scope: "docker " + kind + " " + o.DockerHost, Name: name}
}

// objectTask is one run of a module that changes a container, a network or a volume.
type objectTask interface {
	plan() (*converge.Change, error)
	// inspect looks at the object, and keeps what it finds for the result.
	inspect() error
}

// converge runs the task and reports `actions`. If a step has run, it inspects the object again, even after a failure.
func (o sharedOptions) converge(call *module.Call, kind, name string, task objectTask, undoers ...converge.AnyUndoer) error {
	outcome, err := call.Converge(converge.Resource{Kind: kind, Name: name, Scope: o.key(kind, name).Scope, Plan: task.plan, Undoers: undoers})
	if call.Check || o.Debug {
		call.Result["actions"] = outcome.Actions
	}
	if outcome.Ran {
		return errors.Join(err, task.inspect())
	}
	return err
}

// step returns a step whose error begins with "cannot" and the action.
func step(action string, do func() error) converge.Step {
	return withActionInError(converge.Step{Action: action, Do: do})
}

func withActionInError(step converge.Step) converge.Step {
	do := step.Do
	step.Do = func() error {
		if err := do(); err != nil {
			return fmt.Errorf("cannot %s: %w", step.Action, err)
		}
		return nil
	}
	return step
}

// addSeparately adds steps whose failure does not undo the steps that the change already has.
func addSeparately(change *converge.Change, steps []converge.Step) {
	if !slices.ContainsFunc(change.Steps, func(step converge.Step) bool { return step.Undo != nil }) {
		change.Steps = append(change.Steps, steps...)
		return
	}
	// The earlier steps have taken the lock, so these need not be planned again.
	rest := &converge.Change{Steps: steps, Then: change.Then}
	change.Then = func() (*converge.Change, error) { return rest, nil }
}

// checkName applies Docker's rule for the names of containers and volumes.
func checkName(kind, name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || !strings.Contains(alphanumeric, name[:1]) || strings.Trim(name, alphanumeric+"_.-") != "" {
		return fmt.Errorf("%q cannot name a %s: use letters, digits and, after the first character, _ . or -", name, kind)
	}
	return nil
}

// refuseName answers a task whose name cannot be inspected. It returns the refusal, unless the task only asks that
// the object be absent and it is. Docker and its volume drivers accept some such names, so the daemon's list decides.
func (o sharedOptions) refuseName(call *module.Call, kind, name, state string, refusal error) error {
	if state != "absent" {
		return refusal
	}
	daemon, err := connect(call, o.Settings)
	if err != nil {
		return err
	}
	if listed, err := daemon.Lists(kind, name); !listed {
		return err
	}
	return refusal
}
