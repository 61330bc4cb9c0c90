package units

import (
	"errors"
	"fmt"

	"gopack/internal/module"
)

// PlanState decides what takes a unit to a state.
func (m *Manager) PlanState(u *Unit, want State) (*module.Plan, error) {
	if want == "" {
		return &module.Plan{}, nil
	}
	if err := m.checkRunnable(u.Name); err != nil || !m.Online() {
		return &module.Plan{}, err
	}
	verb, changed := m.verbFor(u, want)
	switch {
	case verb == "":
		return &module.Plan{}, nil
	case verb != Stop && u.Masked():
		return nil, fmt.Errorf("cannot %s %s: it is masked; set `masked: false` first", verb, u.Name)
	case verb != Stop && u.Missing():
		return nil, NotFoundError(u.Name)
	case verb == Reload && !property[bool](u.properties, "CanReload"):
		return nil, fmt.Errorf("cannot reload %s: it has no ExecReload=; use `state: restarted`", u.Name)
	case verb != Stop:
		if err := m.LoadError(u); err != nil {
			return nil, err
		}
	}
	return &module.Plan{Changed: changed, Apply: func() error { return m.Run(verb, u.Name) }}, nil
}

// checkRunnable refuses a state for what cannot have one. In an image that is only worth a warning,
// so that one play can both build the image and set up a live host.
func (m *Manager) checkRunnable(name string) error {
	switch {
	case m.Scope == Global:
		return errors.New("`scope: global` has no manager that could start or stop a unit; use `scope: user` as each user")
	case isTemplate(name):
		return fmt.Errorf("%s is a template and cannot run; name an instance, such as %s", name, instanceOf(name, "one"))
	case m.Online():
	case inImage():
		m.Warn("This is a chroot or systemd is offline, so %s was neither started nor stopped.", name)
	default:
		return fmt.Errorf("cannot start or stop %s: systemd is not running on this host; "+
			"in an image build, set SYSTEMD_OFFLINE=1 in `environment` to pass over `state`", name)
	}
	return nil
}

// verbFor returns the job to run, if any, and whether that is a change or only a wait for one under way.
func (m *Manager) verbFor(u *Unit, want State) (verb Verb, changed bool) {
	queued := m.queuedVerb(u)
	switch {
	case want == Stopped:
		if !u.atRest() || (queued != "" && queued != Stop) {
			return Stop, true
		}
		return "", false
	case !u.Running() || queued == Stop:
		return Start, true
	case want == Restarted:
		return Restart, true
	case u.awaitsRestart() && m.Settle > 0 && !m.NoBlock:
		// A start would only wait for systemd's next try, which may be hours away.
		return Restart, true
	case want == Reloaded:
		return Reload, true
	case u.awaitsRestart() && m.Settle == 0:
		// The task has not asked to see the unit stay up.
		m.Warn("%s is not running: it has exited, and systemd is waiting to restart it.", u.Name)
		return "", false
	case m.NoBlock || (u.up() && queued != Restart):
		return "", false
	}
	return Start, false
}

func (m *Manager) queuedVerb(u *Unit) Verb {
	var verb string
	if job := u.job(); job != "" {
		// A job that has ended since has no type.
		_ = m.callOn(job, propertiesPrefix+"Get", busName+".Job", "JobType").Store(&verb)
	}
	return Verb(verb)
}
