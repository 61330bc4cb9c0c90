package systemd

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
	"gopack/internal/module"
	"gopack/internal/rollout/unit"
)

// stateOptions are the options that systemd and service share.
type stateOptions struct {
	Name    *string
	State   unit.State
	Enabled *bool
}

// task is what systemd or service asks of one unit.
type task struct {
	stateOptions
	call    *module.Call
	manager *systemd.Manager
	// fullName is "" for a task that only addresses the manager.
	fullName string
	masked   *bool
	force    bool
	// pause is optional. It is the time between the stop and the start of a restart.
	pause time.Duration
	// before is the unit as the plan found it.
	before *systemd.Unit
}

// newTask also returns the shared options in the result, as the builtins do.
func newTask(call *module.Call, o stateOptions) (t *task, err error) {
	t = &task{stateOptions: o, call: call}
	call.Result["name"] = o.Name
	if o.Enabled != nil {
		call.Result["enabled"] = *o.Enabled
	}
	if o.State == unit.Stopped {
		call.Result["state"] = unit.Stopped
	} else if o.State != "" {
		call.Result["state"] = unit.Started
	}
	if o.Name != nil {
		t.fullName, err = systemd.FullName(*o.Name)
	}
	return t, err
}

// run plans the unit only after the first steps, because a reload can change what the unit needs.
func (t *task) run(manager *systemd.Manager, first ...converge.Step) error {
	t.manager = manager
	planFirst := func() (*converge.Change, error) { return &converge.Change{Steps: first}, nil }
	if _, err := t.call.Converge(converge.Resource{Plan: planFirst}); err != nil || t.fullName == "" {
		return reportStatus(t.call, manager, nil, false, err)
	}
	outcome, err := t.call.Converge(converge.Resource{Plan: t.plan})
	return reportStatus(t.call, manager, t.before, outcome.Ran, err)
}

// aspect is one thing about a unit that a task may change. Its option and values are for --diff.
type aspect struct {
	converge.Difference
	plan func(*systemd.Unit) (*converge.Step, error)
}

// aspects returns what the task asks for, in the order in which it is done.
func (t *task) aspects() (aspects []aspect) {
	add := func(option string, before, after any, plan func(*systemd.Unit) (*converge.Step, error)) {
		aspects = append(aspects, aspect{converge.Difference{Option: option, Before: before, After: after}, plan})
	}
	addEnabled := func() {
		add("enabled", !*t.Enabled, *t.Enabled, func(u *systemd.Unit) (*converge.Step, error) {
			step, err := unit.PlanEnabled(t.manager, u, *t.Enabled, t.force)
			if step == nil && err == nil && *t.Enabled != (u.UnitFileState == "enabled") {
				return t.planMissedReload(u)
			}
			return step, err
		})
	}
	// A mask hides the [Install] section, so the unit has to be disabled first.
	if t.Enabled != nil && t.masks() && !t.before.Missing() && t.before.LoadState != "masked" {
		addEnabled()
	}
	if t.masked != nil {
		add("masked", !*t.masked, *t.masked, func(u *systemd.Unit) (*converge.Step, error) {
			step, err := unit.PlanMasked(t.manager, t.fullName, *t.masked, t.force)
			if step == nil && err == nil && *t.masked != (u.LoadState == "masked") {
				return t.planMissedReload(u)
			}
			return step, err
		})
	}
	if t.Enabled != nil && !t.masks() {
		addEnabled()
	}
	if t.State != "" {
		add("state", unit.StateOf(t.before), t.State, func(u *systemd.Unit) (*converge.Step, error) {
			return unit.PlanState(t.manager, u, t.State)
		})
	}
	return aspects
}

// planMissedReload reloads a manager that has not seen the unit's links, as after a task that was killed once it had changed them.
func (t *task) planMissedReload(u *systemd.Unit) (*converge.Step, error) {
	if !slices.Contains([]string{"enabled", "disabled", "masked"}, u.UnitFileState) {
		return nil, nil
	}
	state, err := t.manager.FileState(u.Name)
	if err != nil || state == u.UnitFileState {
		return nil, err
	}
	return &converge.Step{Effect: converge.Passive, Do: t.manager.Reload}, nil
}

func (t *task) masks() bool { return t.masked != nil && *t.masked }

func (t *task) plan() (_ *converge.Change, err error) {
	if t.before, err = t.manager.Unit(t.fullName); err != nil {
		return nil, err
	}
	starts := t.State != "" && t.State != unit.Stopped && (t.State != unit.Started || !t.before.Running())
	if t.masks() && (starts || (t.Enabled != nil && *t.Enabled)) {
		return nil, errors.New("a unit cannot be started or enabled with `masked: true`")
	}
	if t.call.AsPeer && (t.State != "" || t.Enabled != nil) {
		if exists, err := t.manager.Exists(t.before); err != nil {
			return nil, err
		} else if !exists {
			return t.planMissingAsPeer()
		}
	}
	if t.before.Missing() && !t.before.Running() && t.State == unit.Stopped && t.masked == nil {
		t.call.Warn("There is no unit %s.", t.fullName)
	}
	return t.planAspects()
}

// planAspects plans every aspect before it changes any, so a task that cannot work changes nothing.
func (t *task) planAspects() (*converge.Change, error) {
	change, unmasks := &converge.Change{}, false
	if t.pause > 0 && t.State == unit.Restarted && t.manager.Online() {
		change.Steps = append(change.Steps, unit.Job(t.manager, systemd.Stop, t.before.Name))
		change.Add("", func() error { t.manager.Host.Sleep(t.pause); return nil })
	}
	// The differences are a prediction, which each step corrects.
	show := func(a aspect, changes bool) {
		change.Differences = slices.DeleteFunc(change.Differences, func(d converge.Difference) bool { return d.Option == a.Option })
		if changes {
			change.Differences = append(change.Differences, a.Difference)
		}
	}
	for _, a := range t.aspects() {
		var predicted *converge.Step
		// A mask hides the unit, so nothing more can be predicted until it is gone.
		if !unmasks {
			var err error
			if predicted, err = a.plan(t.before); err != nil {
				return nil, err
			}
			unmasks = a.Option == "masked" && predicted != nil && !*t.masked
		}
		if predicted == nil && len(change.Steps) == 0 {
			continue
		}
		step := converge.Step{Effect: converge.MayChange, Do: func() error {
			err := t.apply(a)
			show(a, err == nil)
			return err
		}}
		if unit.IsChange(predicted) {
			step.Effect = converge.Changes
			show(a, true)
		}
		change.Steps = append(change.Steps, step)
	}
	return change, nil
}

// apply plans an aspect again before it changes it, because an earlier step may have changed the unit.
func (t *task) apply(a aspect) error {
	u, err := t.manager.Unit(t.before.Name)
	if err != nil {
		return err
	}
	step, err := a.plan(u)
	if err == nil && step != nil {
		err = step.Do()
	}
	if err == nil && !unit.IsChange(step) {
		return converge.ErrUnchanged
	}
	return err
}

// planMissingAsPeer fails as the builtin does, because plays use that failure to learn whether a unit is installed.
// The builtin masks the unit first, and a play that ignores the failure relies on the mask.
func (t *task) planMissingAsPeer() (*converge.Change, error) {
	notFound := unit.NotFoundError(*t.Name)
	if !t.masks() || t.call.Check {
		return nil, notFound
	}
	mask, err := unit.PlanMasked(t.manager, t.fullName, true, t.force)
	if mask == nil {
		return nil, cmp.Or(err, notFound)
	}
	return &converge.Change{Steps: []converge.Step{*mask}, Then: func() (*converge.Change, error) { return nil, notFound }}, nil
}
