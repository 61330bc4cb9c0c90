package unit

import (
	"errors"
	"path"
	"slices"

	"gopack/internal/engine/systemd"
)

// run runs one job for each unit, and stops at the first failure.
func (t *Target) run(verb systemd.Verb, names ...string) error {
	for _, name := range names {
		t.noJobYet = false
		if err := t.manager.Run(verb, name); err != nil {
			return err
		}
	}
	return nil
}

// restart makes a unit use its present files.
func (t *Target) restart(name string) error {
	u, err := t.manager.Unit(name)
	if err != nil {
		return err
	}
	if pod := podThatEndsWith(t.manager, u); pod != "" {
		return t.restartLastMember(u, pod)
	}
	verb := systemd.Restart
	if isTmpfs(t.manager, u) {
		// A restart would lose its files. A reload remounts it.
		verb = systemd.Reload
	}
	// systemd refuses to start a socket while its service runs.
	services := socketServices(t.manager, u)
	if err := t.run(systemd.Stop, services...); err != nil {
		return err
	}
	if err := t.run(verb, name); err != nil {
		return err
	}
	return t.run(systemd.Start, services...)
}

// startStopped starts those of the units that do not run. It goes on after a failure.
func (t *Target) startStopped(names []string) (failures error) {
	for _, name := range names {
		if u, err := t.manager.Unit(name); err == nil && !u.Running() {
			failures = errors.Join(failures, t.run(systemd.Start, name))
		}
	}
	return failures
}

// runningDependents returns the running units that go down if this one is stopped or restarted.
func runningDependents(m *systemd.Manager, u *systemd.Unit, seen map[string]bool) (names []string) {
	for _, name := range append(socketServices(m, u), u.Related("RequiredBy", "RequisiteOf", "BoundBy", "ConsistsOf")...) {
		if seen[name] {
			continue
		}
		seen[name] = true
		if dependent, err := m.Unit(name); err == nil && dependent.Active() {
			names = append(append(names, name), runningDependents(m, dependent, seen)...)
		}
	}
	return names
}

// socketServices returns the running services of a socket. Other units have none.
func socketServices(m *systemd.Manager, u *systemd.Unit) []string {
	if path.Ext(u.Name) != ".socket" {
		return nil
	}
	return slices.DeleteFunc(u.Related("Triggers"), func(name string) bool {
		service, err := m.Unit(name)
		return err != nil || !service.Running()
	})
}

// isTmpfs reports a mounted tmpfs whose files on disk also describe a tmpfs.
func isTmpfs(m *systemd.Manager, u *systemd.Unit) bool {
	if path.Ext(u.Name) != ".mount" || !u.Active() || u.Type != "tmpfs" {
		return false
	}
	types := systemd.Assignments(m.UnitText(u), "Mount", "Type")
	return len(types) > 0 && types[len(types)-1] == "tmpfs"
}
