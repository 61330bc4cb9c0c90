package lxd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
)

const (
	started   = "started"
	stopped   = "stopped"
	restarted = "restarted"
	frozen    = "frozen"
	// broken is an instance that LXD has lost track of. Only a forced stop helps.
	broken = "error"

	reconfigure = "apply_instance_configs"
)

func stateOf(instance *api.Instance) string {
	if instance == nil {
		return absent
	}
	switch instance.StatusCode {
	case api.Stopped:
		return stopped
	case api.Frozen, api.Freezing:
		return frozen
	case api.Error:
		return broken
	default:
		return started
	}
}

// transitions returns the actions that lead from one state to another.
// New settings are applied after a stop and before a start, because a stopped instance accepts all of them.
func transitions(from, to string, differs, ephemeral bool) (actions []string) {
	add := func(needed bool, action string) {
		if needed {
			actions = append(actions, action)
		}
	}
	if from == absent {
		add(to != absent, "create")
		add(to != absent && to != stopped, "start")
		add(to == frozen, "freeze")
		return actions
	}
	stops := from == broken || (from != stopped && (to == stopped || to == absent))
	add(from == frozen && to != frozen, "unfreeze")
	// Stopping deletes an ephemeral instance, so its settings come first: they may say that it is no longer ephemeral.
	add(differs && stops && ephemeral, reconfigure)
	add(stops, "stop")
	add(differs && (!stops || !ephemeral), reconfigure)
	down := stops || from == stopped
	add(to == absent, "delete")
	add(down && to != stopped && to != absent, "start")
	add(!down && to == restarted, "restart")
	add(to == frozen && from != frozen, "freeze")
	return actions
}

func (t *instanceTask) plan() (*converge.Change, error) {
	old, etag, err := lookUp(t.task, t.client.Instances(), t.name)
	if err != nil {
		return nil, err
	}
	from, to := stateOf(old), t.options.State
	t.setOldState(from)
	var current api.InstancePut
	if old != nil {
		current = old.Writable()
		if t.Args.Given("type") && t.options.Type != old.Type && to != absent {
			t.Warn("The instance %s is a %s, and type applies only to a new instance.", t.name, old.Type)
		}
		if to == absent && shared.IsTrue(old.ExpandedConfig["security.protection.delete"]) {
			return nil, fmt.Errorf("the instance %s is protected from deletion, and was left as it is; unset security.protection.delete first", t.name)
		}
	}
	wanted := current
	if to != absent {
		wanted = t.options.applyTo(current, old == nil)
	}
	actions := transitions(from, to, !sameInstance(current, wanted), current.Ephemeral)
	if to == stopped {
		actions, to, wanted = t.allowForEphemeral(actions, wanted)
	}
	change := &converge.Change{
		Diffs: []converge.Diff{{Before: t.describe(from, current), After: t.describe(to, wanted)}},
		Then:  func() (*converge.Change, error) { return t.planWaiting(from) },
	}
	if len(actions) > 0 && !t.waited {
		change.Steps = []converge.Step{{Effect: converge.Passive, Do: t.waitAndPlanAgain}}
	}
	for i, action := range actions {
		request := func() error { return t.changeState(action, from == broken) }
		switch {
		case action == "create":
			if request, err = t.planCreation(wanted); err != nil {
				return nil, err
			}
		case action == reconfigure && slices.Contains(actions[:i], "stop"):
			request = t.reconfigureStopped
		case action == reconfigure:
			updated := t.options.applyTo(current, false)
			request = func() error { return t.client.Instances().Update(t.name, updated, etag) }
		case action == "delete":
			// An ephemeral instance is gone as soon as it has stopped.
			request = func() error { return lxd.IgnoreNotFound(t.client.Instances().Delete(t.name)) }
		}
		t.add(change, action, func() error { return t.nameMissingProfile(t.whileBusy(request), wanted.Profiles) })
		if action == reconfigure && (slices.Contains(actions, "start") || slices.Contains(actions, "restart")) {
			change.Steps[len(change.Steps)-1].Undo = t.settingsUndoer().Saving(saveSettings(old, wanted))
		}
	}
	return change, nil
}

// allowForEphemeral corrects the plan for `state: stopped`, since the server deletes an ephemeral instance when it stops.
// It returns the actions, and the state and the settings that they leave.
func (t *instanceTask) allowForEphemeral(actions []string, wanted api.InstancePut) ([]string, string, api.InstancePut) {
	canCreate := t.options.Source.Len() > 0
	switch {
	case slices.Contains(actions, "stop") && wanted.Ephemeral:
		t.Warn("The instance %s is ephemeral, so stopping it deletes it with all its files. To keep it, set ephemeral: false.", t.name)
		if canCreate {
			return append(actions, "create"), stopped, t.options.applyTo(api.InstancePut{}, true)
		}
		return actions, absent, wanted
	case !slices.Contains(actions, "create") || canCreate:
	case wanted.Ephemeral:
		return nil, absent, wanted
	case !t.AsPeer:
		t.Warn("There is no instance %s, and no source to create it from. If it was ephemeral, stopping it has deleted it.", t.name)
		return nil, absent, wanted
	}
	return actions, stopped, wanted
}

// applyTo returns an instance's settings with the task's options applied to them.
func (o *instanceOptions) applyTo(instance api.InstancePut, isNew bool) api.InstancePut {
	config := maps.Clone(o.config)
	if o.IgnoreVolatileOptions && !isNew {
		maps.DeleteFunc(config, func(key, _ string) bool { return strings.HasPrefix(key, "volatile.") })
	}
	instance.Config = overlay(instance.Config, config)
	instance.Architecture = cmp.Or(o.Architecture, instance.Architecture)
	if o.devices != nil {
		instance.Devices = overlayDevices(nil, o.devices)
	}
	// To LXD, an empty list means no profile, and nil means the default one.
	if o.Profiles != nil {
		instance.Profiles = o.Profiles
	}
	if o.Ephemeral != nil {
		instance.Ephemeral = *o.Ephemeral
	}
	return instance
}

func sameInstance(a, b api.InstancePut) bool {
	return a.Architecture == b.Architecture && a.Ephemeral == b.Ephemeral && slices.Equal(a.Profiles, b.Profiles) &&
		maps.Equal(overlay(a.Config, nil), overlay(b.Config, nil)) && sameDevices(a.Devices, b.Devices)
}

// describe returns one side of the diff. It leaves out the keys that the server fills in, unless the task names them.
func (t *instanceTask) describe(state string, instance api.InstancePut) map[string]any {
	if state == absent {
		return map[string]any{"state": state}
	}
	config := only(instance.Config, func(key string) bool {
		_, named := t.options.config[key]
		return named || (!strings.HasPrefix(key, "volatile.") && !strings.HasPrefix(key, "image."))
	})
	return map[string]any{"state": state, "instance": map[string]any{
		"architecture": instance.Architecture, "config": masked(config), "devices": overlayDevices(instance.Devices, nil),
		"ephemeral": instance.Ephemeral, "profiles": instance.Profiles,
	}}
}

// planCreation checks that the instance can be created, and returns the request that does it.
func (t *instanceTask) planCreation(wanted api.InstancePut) (func() error, error) {
	o := t.options
	if o.Source.Len() == 0 {
		return nil, fmt.Errorf("the instance %s does not exist, and source is needed to create it", t.name)
	}
	if o.Type == "virtual-machine" {
		if err := t.client.Require("virtual-machines", "type: virtual-machine"); err != nil {
			return nil, err
		}
	}
	if o.Target != "" {
		if err := t.client.Require("clustering", "target"); err != nil {
			return nil, err
		}
	}
	source, err := t.readSource(o.Source, &o.serverOptions)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	return func() error {
		if wanted.Profiles == nil && source.text("type") == "copy" {
			// LXD 5.0 gives a copy no profiles by itself. If the original cannot be read, the creation will say why.
			wanted.Profiles, _ = t.client.ProfilesOf(source.text("project"), source.text("source"))
		}
		request := lxd.NewInstance{InstancePut: wanted, Name: t.name, Type: o.Type, Source: source.fields}
		return source.withSecret(func() error { return t.client.Instances().With("target", o.Target).Create(request) })
	}, nil
}

// reconfigureStopped reads the instance again, because stopping has changed its volatile keys and its ETag.
func (t *instanceTask) reconfigureStopped() error {
	instance, etag, err := t.client.Instances().Get(t.name)
	if err != nil {
		return err
	}
	return t.client.Instances().Update(t.name, t.options.applyTo(instance.Writable(), false), etag)
}

func (t *instanceTask) changeState(action string, force bool) error {
	shutsDown := action == "stop" || action == "restart"
	request := api.InstanceStatePut{Action: action, Timeout: t.options.Timeout, Force: shutsDown && (force || t.options.ForceStop)}
	err := t.client.SetInstanceState(t.name, request)
	if err == nil || !shutsDown {
		return err
	}
	// LXD reports a failure if a stop takes more than 30 seconds, even if the instance then stops.
	now, _, readErr := lookUp(t.task, t.client.Instances(), t.name)
	switch state := stateOf(now); {
	case readErr == nil && state == stopped && action == "restart":
		return t.changeState("start", false)
	case readErr == nil && (state == stopped || state == absent) && action == "stop":
		t.Warn("The instance %s has stopped, though LXD said: %v", t.name, err)
		return nil
	case !request.Force:
		return fmt.Errorf("%w; if it does not shut down by itself, raise timeout or set force_stop", err)
	}
	return err
}

// nameMissingProfile adds what LXD's "Profile not found" leaves out.
func (t *instanceTask) nameMissingProfile(err error, profiles []string) error {
	if !lxd.IsNotFound(err) {
		return err
	}
	for _, name := range profiles {
		if _, _, missing := t.client.Profiles().Get(name); lxd.IsNotFound(missing) {
			return fmt.Errorf("%w (there is no profile %s)", err, name)
		}
	}
	return err
}
