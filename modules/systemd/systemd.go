package systemd

import (
	"errors"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/units"
	"gopack/internal/value"
)

var states = []string{"reloaded", "restarted", "started", "stopped"}

// Systemd starts, stops, enables and masks a unit.
var Systemd = &module.Module{
	Name:    "systemd",
	Aliases: []string{"systemd_service"},
	Peers:   []string{"ansible.builtin.systemd_service", "ansible.builtin.systemd"},
	Group:   "systemd",
	Summary: "Start, stop, enable and mask systemd units",
	Description: []string{
		"Talks to systemd over D-Bus, with or without a dbus-daemon, and uses `systemctl` where no manager runs, as in a chroot.",
		"Started means running: the task waits for the job and then watches the unit. A failure carries the unit's result, " +
			"its exit status and its last journal lines.",
		"The order is `daemon_reload`, `daemon_reexec`, `masked`, `enabled`, `state`.",
	},
	Options: append(option.Table{
		{Name: "name", Aliases: []string{"service", "unit"}, Doc: "One unit. With no suffix it is a `.service`. Patterns are refused."},
		{Name: "state", Choices: states,
			Doc: "`started` and `stopped` act only when needed. `restarted` and `reloaded` always act, and start a unit that is not running."},
		{Name: "enabled", Type: option.Bool, Doc: "Whether the unit starts at boot."},
		{Name: "masked", Type: option.Bool, Doc: "Whether the unit is masked, so that nothing can start it. It need not exist yet."},
		{Name: "force", Type: option.Bool, Doc: "Replace symbolic links that are in the way of enabling or masking."},
		{Name: "daemon_reload", Aliases: []string{"daemon-reload"}, Type: option.Bool, Default: false,
			Doc: "First make systemd read its unit files again. This alone does not count as a change."},
		{Name: "daemon_reexec", Aliases: []string{"daemon-reexec"}, Type: option.Bool, Default: false,
			Doc: "First make systemd execute itself again. This alone does not count as a change."},
		{Name: "no_block", Type: option.Bool, Default: false, Doc: "Queue the job, and neither wait for it nor watch the unit."},
	}, managerOptions...),
	Rules: []option.Rule{
		option.Needs("state", "name"), option.Needs("enabled", "name"), option.Needs("masked", "name"), checkManagerOptions,
	},
	Examples: `
- name: Run a service now and at boot
  gopack.core.systemd:
    name: nginx
    state: started
    enabled: true

- name: Restart after a unit file changed, and name the step if it hangs
  gopack.core.systemd:
    name: provision.service
    state: restarted
    daemon_reload: true
    timeout: 120

- name: Run a user's socket without a login
  become: true
  become_user: core
  gopack.core.systemd:
    name: podman.socket
    scope: user
    linger: true
    state: started
`,
	Returns: append([]module.Return{
		{Name: "name", Type: option.Str, Doc: "The name, as given."},
		{Name: "state", Type: option.Str, When: "`state` is set", Doc: "`started` or `stopped`."},
		{Name: "enabled", Type: option.Bool, When: "`enabled` is set", Doc: "The value asked for."},
	}, unitReturns...),
	Plan: planSystemd,
}

// task is what is asked of one unit.
type task struct {
	call    *module.Call
	manager *units.Manager
	// name is the unit's full name, or "" for a task that only addresses the manager.
	name            string
	state           units.State
	enabled, masked *bool
	force           bool
}

func optionalBool(args option.Args, name string) *bool {
	if !args.Has(name) {
		return nil
	}
	return new(args.Bool(name))
}

// newTask reads the options that systemd and service share, and returns them as both do.
func newTask(call *module.Call) (t *task, err error) {
	t = &task{call: call, state: units.State(call.Args.String("state")), enabled: optionalBool(call.Args, "enabled")}
	call.Result["name"] = call.Args.Value("name")
	if t.enabled != nil {
		call.Result["enabled"] = *t.enabled
	}
	if t.state == units.Stopped {
		call.Result["state"] = units.Stopped
	} else if t.state != "" {
		call.Result["state"] = units.Started
	}
	if call.Args.Has("name") {
		t.name, err = units.FullName(call.Args.String("name"))
	}
	return t, err
}

func planSystemd(call *module.Call) (*module.Plan, error) {
	t, err := newTask(call)
	if err != nil {
		return nil, err
	}
	t.masked, t.force = optionalBool(call.Args, "masked"), call.Args.Bool("force")
	settings := settingsOf(call)
	settings.NoBlock = call.Args.Bool("no_block")
	return withManager(call, settings, func(manager *units.Manager) (*module.Plan, error) {
		t.manager = manager
		reload, reexecute := call.Args.Bool("daemon_reload"), call.Args.Bool("daemon_reexec")
		if call.Check || (!reload && !reexecute) {
			return t.plan()
		}
		// What the unit needs is known only once the manager has read its files.
		plan := &module.Plan{}
		plan.Apply = func() (err error) {
			if reload {
				err = manager.Reload()
			}
			if reexecute && err == nil {
				err = manager.Reexecute()
			}
			if err != nil {
				return err
			}
			rest, err := t.plan()
			if err != nil {
				return err
			}
			err = apply(rest)
			plan.Changed, plan.Diffs = rest.Changed, rest.Diffs
			return err
		}
		return plan, nil
	})
}

// stage is one thing that a task may change. Its values are for --diff.
type stage struct {
	key           string
	before, after any
	plan          func(*units.Unit) (*module.Plan, error)
}

func (t *task) stages(unit *units.Unit) (stages []stage) {
	if t.masked != nil {
		stages = append(stages, stage{"masked", !*t.masked, *t.masked, func(*units.Unit) (*module.Plan, error) {
			return t.manager.PlanMasked(t.name, *t.masked, t.force)
		}})
	}
	if t.enabled != nil && (t.masked == nil || !*t.masked) {
		stages = append(stages, stage{"enabled", !*t.enabled, *t.enabled, func(unit *units.Unit) (*module.Plan, error) {
			return t.manager.PlanEnabled(unit, *t.enabled, t.force)
		}})
	}
	return append(stages, stage{"state", unit.State(), t.state, func(unit *units.Unit) (*module.Plan, error) {
		return t.manager.PlanState(unit, t.state)
	}})
}

func (t *task) plan() (*module.Plan, error) {
	if t.name == "" {
		return &module.Plan{}, nil
	}
	unit, err := t.manager.Unit(t.name)
	if err != nil {
		return nil, err
	}
	reportBefore(t.call, unit)
	if t.masked != nil && *t.masked {
		starts := t.state != "" && t.state != units.Stopped && (t.state != units.Started || !unit.Running())
		if starts || (t.enabled != nil && *t.enabled) {
			return nil, errors.New("a unit cannot be started or enabled with `masked: true`")
		}
	}
	if t.call.AsPeer && (t.state != "" || t.enabled != nil) {
		if exists, err := t.manager.Exists(unit); err != nil {
			return nil, err
		} else if !exists {
			return t.planMissingAsPeer()
		}
	}
	if unit.Missing() && !unit.Running() && t.state == units.Stopped && t.masked == nil {
		t.call.Warn("There is no unit %s.", t.name)
	}

	plan, idle := &module.Plan{}, true
	before, after := value.NewDict(), value.NewDict()
	note := func(s stage, step *module.Plan) {
		if step.Changed {
			plan.Changed = true
			plan.Diffs = []module.Diff{{Before: before.Set(s.key, s.before), After: after.Set(s.key, s.after)}}
		}
	}
	stages := t.stages(unit)
	for _, s := range stages {
		step, err := s.plan(unit)
		if err != nil {
			return nil, err
		}
		note(s, step)
		idle = idle && step.Apply == nil
		if s.key == "masked" && step.Changed && !*t.masked {
			// A mask hides the unit, so the rest cannot be judged yet.
			break
		}
	}
	if idle {
		return plan, nil
	}
	plan.Apply = func() error {
		plan.Changed, plan.Diffs, before, after = false, nil, value.NewDict(), value.NewDict()
		return reportAfter(t.call, t.manager, unit.Name, t.run(unit.Name, stages, note))
	}
	return plan, nil
}

// planMissingAsPeer fails as the builtin does, since plays use that failure to learn whether a unit is installed.
// The builtin masks the unit first, and a play that ignores the failure relies on the mask.
func (t *task) planMissingAsPeer() (*module.Plan, error) {
	notFound := units.NotFoundError(t.call.Args.String("name"))
	if t.masked == nil || !*t.masked || t.call.Check {
		return nil, notFound
	}
	mask, err := t.manager.PlanMasked(t.name, true, t.force)
	if err != nil {
		return nil, err
	}
	return &module.Plan{Apply: func() error {
		if err := apply(mask); err != nil {
			return err
		}
		t.call.Result["changed"] = mask.Changed
		return notFound
	}}, nil
}

// run plans each stage anew, since the one before may have changed what it sees, and applies it.
func (t *task) run(name string, stages []stage, note func(stage, *module.Plan)) error {
	for _, s := range stages {
		unit, err := t.manager.Unit(name)
		if err != nil {
			return err
		}
		step, err := s.plan(unit)
		if err == nil {
			err = apply(step)
		}
		if err != nil {
			return err
		}
		note(s, step)
		if step.Changed {
			// Should a later stage fail, this one has still happened.
			t.call.Result["changed"] = true
		}
	}
	return nil
}
