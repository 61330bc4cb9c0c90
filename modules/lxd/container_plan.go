package lxd

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"
	"github.com/canonical/lxd/shared/osarch"

	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/option"
)

const (
	started   = "started"
	stopped   = "stopped"
	restarted = "restarted"
	frozen    = "frozen"
	absent    = "absent"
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
// Settings are applied as early as the instance is stopped, where LXD takes them all and the next start sees them.
func transitions(from, to string, differs, ephemeral bool) (actions []string) {
	add := func(due bool, more ...string) {
		if due {
			actions = append(actions, more...)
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
	// Stopping deletes an ephemeral instance, unless the new settings make it a lasting one.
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

func observeInstance(t *task) (*change, error) {
	path := t.client.Path("instances", t.name)
	old, etag, err := lookUp[api.Instance](t, path)
	if err != nil {
		return nil, err
	}
	from, to := stateOf(old), t.Args.String("state")
	t.Result["old_state"] = from
	var current api.InstancePut
	if old != nil {
		current = old.Writable()
		if t.Args.Given("type") && t.Args.String("type") != old.Type && to != absent {
			t.Warn("The instance %s is a %s, and type applies only to a new instance.", t.name, old.Type)
		}
		if to == absent && shared.IsTrue(old.ExpandedConfig["security.protection.delete"]) {
			return nil, fmt.Errorf("the instance %s is protected from deletion, and was left as it is; unset security.protection.delete first", t.name)
		}
	}
	wanted := current
	if to != absent {
		if wanted, err = wantedInstance(t.Args, current, old == nil); err != nil {
			return nil, err
		}
	}
	due := &change{
		diff:   module.Diff{Before: describeInstance(t.Args, from, current), After: describeInstance(t.Args, to, wanted)},
		settle: t.awaitOperations,
	}
	for _, action := range transitions(from, to, !sameInstance(current, wanted), current.Ephemeral) {
		do := func() error { return t.changeState(action, from == broken) }
		switch action {
		case "create":
			if do, err = t.creation(wanted); err != nil {
				return nil, err
			}
		case reconfigure:
			do = func() error { return t.client.Do(http.MethodPut, path, wanted, etag) }
			if slices.ContainsFunc(due.steps, func(earlier step) bool { return earlier.action == "stop" }) {
				do = t.reconfigureAfresh // Stopping changes volatile keys, and so the ETag.
			}
		case "delete":
			do = func() error { return ignoreNotFound(t.client.Do(http.MethodDelete, path, nil, "")) }
		}
		due.add(action, func() error { return t.nameMissingProfile(do(), wanted.Profiles) })
	}
	return due, t.planWaiting(due, from, to)
}

func (t *task) planWaiting(due *change, from, to string) error {
	if t.Args.Bool("wait_for_container") {
		due.finish = t.awaitOperations
	}
	if !t.Args.Bool("wait_for_ipv4_addresses") || (to != started && to != restarted) {
		return nil
	}
	due.finish = func() error {
		if t.Args.Bool("wait_for_container") {
			if err := t.awaitOperations(); err != nil {
				return err
			}
		}
		return t.awaitAddresses()
	}
	if !t.Check {
		return nil
	}
	t.Result["addresses"] = map[string][]string{}
	if from == absent {
		return nil
	}
	_, err := t.readAddresses()
	return err
}

func wantedInstance(args option.Args, wanted api.InstancePut, isNew bool) (api.InstancePut, error) {
	config, err := readSettings("config", args.Dict("config"))
	if err != nil {
		return wanted, err
	}
	if args.Bool("ignore_volatile_options") && !isNew {
		maps.DeleteFunc(config, func(key, _ string) bool { return strings.HasPrefix(key, "volatile.") })
	}
	wanted.Config = overlay(wanted.Config, config)
	if args.Has("devices") {
		given, err := readDevices(args.Dict("devices"))
		if err != nil {
			return wanted, err
		}
		wanted.Devices = overlayDevices(nil, given)
	}
	if args.Has("profiles") {
		// To LXD an empty list is no profile, and null the default one.
		wanted.Profiles = append([]string{}, args.Strings("profiles")...)
	}
	if args.Has("ephemeral") {
		wanted.Ephemeral = args.Bool("ephemeral")
	}
	if filled(args, "architecture") {
		id, err := osarch.ArchitectureId(args.String("architecture"))
		if err != nil {
			return wanted, fmt.Errorf("architecture: %w", err)
		}
		wanted.Architecture, _ = osarch.ArchitectureName(id)
	}
	return wanted, nil
}

func sameInstance(a, b api.InstancePut) bool {
	return a.Architecture == b.Architecture && a.Ephemeral == b.Ephemeral && slices.Equal(a.Profiles, b.Profiles) &&
		maps.Equal(overlay(a.Config, nil), overlay(b.Config, nil)) && sameDevices(a.Devices, b.Devices)
}

func describeInstance(args option.Args, state string, instance api.InstancePut) map[string]any {
	if state == absent {
		return map[string]any{"state": state}
	}
	config := only(instance.Config, func(key string) bool {
		_, named := args.Dict("config").Lookup(key)
		return named || (!strings.HasPrefix(key, "volatile.") && !strings.HasPrefix(key, "image."))
	})
	return map[string]any{"state": state, "instance": map[string]any{
		"architecture": instance.Architecture, "config": config, "devices": overlayDevices(instance.Devices, nil),
		"ephemeral": instance.Ephemeral, "profiles": instance.Profiles,
	}}
}

func (t *task) creation(wanted api.InstancePut) (func() error, error) {
	if t.Args.Dict("source").Len() == 0 {
		return nil, fmt.Errorf("the instance %s does not exist, and source is needed to create it", t.name)
	}
	if t.Args.String("type") == "virtual-machine" {
		if err := t.client.Require("virtual-machines", "type: virtual-machine"); err != nil {
			return nil, err
		}
	}
	source, err := readSource(t)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	path := t.client.Path("instances")
	if filled(t.Args, "target") {
		if err := t.client.Require("clustering", "target"); err != nil {
			return nil, err
		}
		path = lxdapi.WithQuery(path, "target", t.Args.String("target"))
	}
	create := func() error {
		if wanted.Profiles == nil && source.text("type") == "copy" {
			wanted.Profiles = source.profilesOfOriginal(t.client)
		}
		return t.client.Do(http.MethodPost, path, struct {
			api.InstancePut
			Name   string         `json:"name"`
			Type   string         `json:"type"`
			Source map[string]any `json:"source"`
		}{wanted, t.name, t.Args.String("type"), source.fields}, "")
	}
	return func() error { return source.explain(source.unlocked(create)) }, nil
}

func (t *task) reconfigureAfresh() error {
	var instance api.Instance
	path := t.client.Path("instances", t.name)
	etag, err := t.client.Get(path, &instance)
	if err != nil {
		return err
	}
	wanted, err := wantedInstance(t.Args, instance.Writable(), false)
	if err != nil {
		return err
	}
	return t.client.Do(http.MethodPut, path, wanted, etag)
}

func (t *task) changeState(action string, force bool) error {
	shutsDown := action == "stop" || action == "restart"
	request := api.InstanceStatePut{Action: action, Timeout: int(t.Args.Int("timeout")), Force: shutsDown && (force || t.Args.Bool("force_stop"))}
	err := t.client.Do(http.MethodPut, t.client.Path("instances", t.name, "state"), request, "")
	if err == nil || !shutsDown {
		return err
	}
	// LXD calls a stop failed once it has taken 30 seconds, even one that then ends well.
	now, _, unread := lookUp[api.Instance](t, t.client.Path("instances", t.name))
	switch state := stateOf(now); {
	case unread == nil && state == stopped && action == "restart":
		return t.changeState("start", false)
	case unread == nil && (state == stopped || state == absent) && action == "stop":
		t.Warn("The instance %s has stopped, though LXD said: %v", t.name, err)
		return nil
	case !request.Force:
		return fmt.Errorf("%w; if it does not shut down by itself, raise timeout or set force_stop", err)
	}
	return err
}

// ignoreNotFound is for deleting, which an ephemeral instance does by itself.
func ignoreNotFound(err error) error {
	if lxdapi.IsNotFound(err) {
		return nil
	}
	return err
}

// nameMissingProfile adds what LXD's "Profile not found" leaves out.
func (t *task) nameMissingProfile(err error, profiles []string) error {
	if !lxdapi.IsNotFound(err) {
		return err
	}
	for _, name := range profiles {
		if _, missing := t.client.Get(t.client.Path("profiles", name), new(api.Profile)); lxdapi.IsNotFound(missing) {
			return fmt.Errorf("%w (there is no profile %s)", err, name)
		}
	}
	return err
}
