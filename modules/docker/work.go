package docker

import (
	"fmt"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
)

var actionsReturn = module.Return{Name: "actions", Type: option.List, When: "in check mode, or with `debug`", Doc: "The steps that the task takes."}

// work is what one look at the daemon has shown to be needed.
type work struct {
	differences replace.Differences
	steps       []step
}

type step struct {
	// action completes "cannot …".
	action string
	do     func() error
}

func (w *work) add(action string, do func() error) { w.steps = append(w.steps, step{action, do}) }

// subject is a container, a network or a volume.
type subject struct {
	kind, name string
	// decide looks at the daemon and reports what it found in the result. It changes nothing.
	decide func() (*work, error)
	// prepare, unless nil, runs first under the lock. It runs with no steps to take too, if needed is set.
	prepare func(*replace.Slot) (changed bool, err error)
	needed  bool
	// report puts the subject's state in the result.
	report func() error
}

func (d *daemon) scope(kind string) string { return "docker " + kind + " " + d.settings.Host }

// plan decides without the lock, so that a task with nothing to do takes none. Applying decides again under it.
func (d *daemon) plan(s *subject) (*module.Plan, error) {
	todo, err := s.decide()
	if err != nil {
		return nil, err
	}
	plan := &module.Plan{}
	d.describe(plan, s, todo)
	if plan.Changed || s.needed {
		plan.Apply = func() error { return d.apply(plan, s) }
	}
	return plan, nil
}

func (d *daemon) describe(plan *module.Plan, s *subject, todo *work) {
	plan.Changed, plan.Diffs = len(todo.steps) > 0, todo.differences.Diffs(s.name)
	if d.call.Check || d.call.Args.Bool("debug") {
		actions := []string{}
		for _, step := range todo.steps {
			actions = append(actions, step.action)
		}
		d.call.Result["actions"] = actions
	}
}

func (d *daemon) apply(plan *module.Plan, s *subject) (err error) {
	slot, err := replace.Take(d.scope(s.kind), s.name)
	if err != nil {
		return err
	}
	defer slot.Release()
	changed := false
	defer func() {
		if changed || replace.LeftChanges(err) {
			d.call.Result["changed"] = true
		}
	}()
	if s.prepare != nil {
		if changed, err = s.prepare(slot); err != nil {
			return err
		}
	}
	todo, err := s.decide()
	if err != nil {
		return err
	}
	d.describe(plan, s, todo)
	for _, step := range todo.steps {
		if err := step.do(); err != nil {
			return fmt.Errorf("cannot %s: %w", step.action, err)
		}
		changed = true
	}
	return s.report()
}
