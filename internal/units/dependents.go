package units

import (
	"errors"
	"path"
)

// runningDependents returns the running units that a stop or restart of this one takes along.
func (m *Manager) runningDependents(name string, seen map[string]bool) (names []string) {
	u, err := m.Unit(name)
	if err != nil {
		return nil
	}
	others := m.socketUsers(u)
	for _, kind := range []string{"RequiredBy", "RequisiteOf", "BoundBy", "ConsistsOf"} {
		others = append(others, property[[]string](u.properties, kind)...)
	}
	for _, other := range others {
		if seen[other] {
			continue
		}
		seen[other] = true
		if dependent, err := m.Unit(other); err == nil && dependent.up() {
			names = append(append(names, other), m.runningDependents(other, seen)...)
		}
	}
	return names
}

// socketUsers returns the running service of a socket, if the unit is one.
func (m *Manager) socketUsers(u *Unit) (names []string) {
	if path.Ext(u.Name) != ".socket" {
		return nil
	}
	for _, name := range property[[]string](u.properties, "Triggers") {
		if service, err := m.Unit(name); err == nil && service.Running() {
			names = append(names, name)
		}
	}
	return names
}

// holdsFiles reports a mounted tmpfs that is to stay one. A restart would empty it, and a reload remounts it.
func (m *Manager) holdsFiles(u *Unit) bool {
	if path.Ext(u.Name) != ".mount" || !u.up() || u.text("Type") != "tmpfs" {
		return false
	}
	types := assignments(m.unitText(u), "Mount", "Type")
	return len(types) > 0 && types[len(types)-1] == "tmpfs"
}

// restart restarts units. systemd refuses to start a socket whose service runs, so that stops meanwhile.
func (t *transaction) restart(names ...string) error {
	for _, name := range names {
		u, err := t.Unit(name)
		if err != nil {
			return err
		}
		verb, users := Restart, t.socketUsers(u)
		if t.holdsFiles(u) {
			verb = Reload
			delete(t.untouched, name)
		}
		if err := t.run(Stop, users...); err != nil {
			return err
		}
		if err := t.run(verb, name); err != nil {
			return err
		}
		if err := t.run(Start, users...); err != nil {
			return err
		}
	}
	return nil
}

// reviveDependents starts those that a failed restart, the stop of a socket's service or a killed run left down.
func (t *transaction) reviveDependents() error {
	var problems []error
	for _, name := range t.undo.Dependents {
		if u, err := t.Unit(name); err == nil && !u.Running() {
			problems = append(problems, t.Run(Start, name))
		}
	}
	return errors.Join(problems...)
}
