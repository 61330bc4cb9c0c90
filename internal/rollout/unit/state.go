// Package unit plans changes to systemd's units: their state, their links, and their files.
package unit

import (
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/engine/systemd"
)

// State is what a task asks of a unit. The empty State leaves the unit as it is.
type State string

// The states. Absent is for a Deployment only.
const (
	Started   State = "started"
	Stopped   State = "stopped"
	Restarted State = "restarted"
	Reloaded  State = "reloaded"
	Absent    State = "absent"
)

// StateOf returns Started or Stopped.
func StateOf(u *systemd.Unit) State {
	if u.Running() {
		return Started
	}
	return Stopped
}

// NotFoundError has the words of Ansible's own error, because playbooks look for them.
func NotFoundError(name string) error {
	return fmt.Errorf("%s %s: host", "Could not find the requested service", name)
}

// Job returns a step that runs one job.
func Job(m *systemd.Manager, verb systemd.Verb, name string) converge.Step {
	return converge.Step{Do: func() error { return m.Run(verb, name) }}
}

// IsChange reports whether a planned step, which may be nil, counts as a change.
func IsChange(step *converge.Step) bool { return step != nil && step.Effect == converge.Changes }

// PlanState returns the step that takes a unit to a state, or nil.
func PlanState(m *systemd.Manager, u *systemd.Unit, want State) (*converge.Step, error) {
	if want == "" {
		return nil, nil
	}
	if err := m.CheckRunnable(u.Name); err != nil || !m.Online() {
		return nil, err
	}
	verb, effect := jobFor(m, u, want)
	switch {
	case verb == "":
		return nil, nil
	case verb == systemd.Stop:
	case u.LoadState == "masked":
		return nil, fmt.Errorf("cannot %s %s: it is masked; set `masked: false` first", verb, u.Name)
	case u.Missing():
		return nil, NotFoundError(u.Name)
	case verb == systemd.Reload && !u.CanReload:
		return nil, fmt.Errorf("cannot reload %s: it has no ExecReload=; use `state: restarted`", u.Name)
	default:
		if err := m.LoadError(u); err != nil {
			return nil, err
		}
	}
	step := Job(m, verb, u.Name)
	step.Effect = effect
	return &step, nil
}

// jobFor returns the job to run, or "". The job is passive if it only waits for a start that has begun.
func jobFor(m *systemd.Manager, u *systemd.Unit, want State) (systemd.Verb, converge.Effect) {
	switch queued := m.QueuedVerb(u); {
	case want == Stopped:
		if !u.Down() || (queued != "" && queued != systemd.Stop) {
			return systemd.Stop, converge.Changes
		}
	case !u.Running() || queued == systemd.Stop:
		return systemd.Start, converge.Changes
	case want == Restarted:
		return systemd.Restart, converge.Changes
	case u.AwaitsRestart() && m.Settle > 0 && !m.NoBlock:
		// A start would only wait for systemd's next try, which may be hours away.
		return systemd.Restart, converge.Changes
	case want == Reloaded:
		return systemd.Reload, converge.Changes
	case u.AwaitsRestart() && m.Settle == 0:
		// With no settle time, the task has not asked that the unit stays up.
		m.Warn("%s is not running: it has exited, and systemd is waiting to restart it.", u.Name)
	case !m.NoBlock && (!u.Active() || queued == systemd.Restart):
		return systemd.Start, converge.Passive
	}
	return "", converge.Passive
}
