package units

import (
	"fmt"
	"slices"

	"github.com/godbus/dbus/v5"
)

type properties map[string]dbus.Variant

func property[T any](p properties, name string) T {
	v, _ := p[name].Value().(T)
	return v
}

func (p properties) text(name string) string { return property[string](p, name) }

// Unit is a unit at one moment. It has no properties if it is a template, or where no manager runs.
type Unit struct {
	// Name is the unit's own name, also when it was asked for by an alias.
	Name string
	properties
}

// Unit reads a unit, by its full name, in one call. One that does not exist is no error.
func (m *Manager) Unit(name string) (*Unit, error) {
	u := &Unit{Name: name}
	if !m.Online() || isTemplate(name) {
		return u, nil
	}
	var all map[string]dbus.Variant
	if err := m.callOn(objectPath(name), propertiesPrefix+"GetAll", "").Store(&all); err != nil {
		return nil, fmt.Errorf("cannot read the unit %s: %w", name, err)
	}
	u.properties = all
	u.Name = u.text("Id")
	return u, nil
}

// Running reports whether the unit is up, or on its way up.
func (u *Unit) Running() bool { return u.up() || u.text("ActiveState") == "activating" }

// atRest reports that the unit is neither running nor on its way down.
func (u *Unit) atRest() bool { return !u.Running() && u.text("ActiveState") != "deactivating" }

// State is Started or Stopped.
func (u *Unit) State() State {
	if u.Running() {
		return Started
	}
	return Stopped
}

func (p properties) up() bool {
	return slices.Contains([]string{"active", "reloading", "refreshing"}, p.text("ActiveState"))
}

// Missing reports that the manager knows of no file for the unit. It may still be running.
func (u *Unit) Missing() bool { return u.text("LoadState") == "not-found" }

// Masked reports that the manager found the unit masked.
func (u *Unit) Masked() bool { return u.text("LoadState") == "masked" }

func (p properties) awaitsRestart() bool {
	return p.text("SubState") == "auto-restart" || p.text("SubState") == "auto-restart-queued"
}

// invocation tells one run of the unit from the next.
func (u *Unit) invocation() string { return string(property[[]byte](u.properties, "InvocationID")) }

// job returns the path of the job that is queued for the unit, or "".
func (u *Unit) job() dbus.ObjectPath {
	if job := property[[]any](u.properties, "Job"); field[uint32](job, 0) != 0 {
		return field[dbus.ObjectPath](job, 1)
	}
	return ""
}

// Exists reports whether the unit has a file or an init script, or still runs without one.
func (m *Manager) Exists(u *Unit) (bool, error) {
	if u.properties != nil {
		return !u.Missing() || !u.atRest() || m.hasInitScript(u.Name), nil
	}
	state, err := m.fileState(u.Name)
	return state != notFound || m.hasInitScript(u.Name), err
}

// NotFoundError is worded as Ansible's, since playbooks look for those words.
func NotFoundError(name string) error {
	return fmt.Errorf("%s %s: host", "Could not find the requested service", name)
}

// LoadError says why the manager refused the unit's file, or is nil.
func (m *Manager) LoadError(u *Unit) error {
	if state := u.text("LoadState"); state != "error" && state != "bad-setting" {
		return nil
	}
	return fmt.Errorf("systemd cannot load %s: %s%s", u.Name,
		field[string](property[[]any](u.properties, "LoadError"), 1), indented(m.verify(u.Name, u.files())))
}

func (u *Unit) files() []string {
	return append([]string{u.text("FragmentPath")}, property[[]string](u.properties, "DropInPaths")...)
}
