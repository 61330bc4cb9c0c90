package systemd

import (
	"encoding/hex"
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

// Active reports whether the unit has finished starting, and is not stopping.
func (p properties) Active() bool {
	return slices.Contains([]string{"active", "reloading", "refreshing"}, p.text("ActiveState"))
}

// AwaitsRestart reports that the unit has exited, and that systemd will start it again after a delay.
func (p properties) AwaitsRestart() bool {
	return p.text("SubState") == "auto-restart" || p.text("SubState") == "auto-restart-queued"
}

// Unit is a unit at one moment. It has only a name if it is a template, or if no manager runs.
type Unit struct {
	// Name is the unit's own name, also when it was asked for by an alias.
	Name                                        string
	LoadState, ActiveState, UnitFileState, Type string
	FragmentPath, SourcePath                    string
	// InvocationID differs for each run of the unit.
	InvocationID                                                     string
	MainPID                                                          uint32
	CanReload, NeedDaemonReload, RefuseManualStart, RefuseManualStop bool

	properties
	// job is the path of the job that is queued for the unit, or "".
	job dbus.ObjectPath
}

// Unit reads a unit by its full name, in one call. A unit that does not exist is no error.
func (m *Manager) Unit(name string) (*Unit, error) {
	if !m.Online() || IsTemplate(name) {
		return &Unit{Name: name}, nil
	}
	var all map[string]dbus.Variant
	if err := m.callOn(ObjectPath(name), propertiesPrefix+"GetAll", "").Store(&all); err != nil {
		return nil, fmt.Errorf("cannot read the unit %s: %w", name, err)
	}
	p := properties(all)
	u := &Unit{
		properties: p, Name: p.text("Id"), Type: p.text("Type"), FragmentPath: p.text("FragmentPath"), SourcePath: p.text("SourcePath"),
		LoadState: p.text("LoadState"), ActiveState: p.text("ActiveState"), UnitFileState: p.text("UnitFileState"),
		InvocationID: hex.EncodeToString(property[[]byte](p, "InvocationID")), MainPID: property[uint32](p, "MainPID"),
		CanReload: property[bool](p, "CanReload"), NeedDaemonReload: property[bool](p, "NeedDaemonReload"),
		RefuseManualStart: property[bool](p, "RefuseManualStart"), RefuseManualStop: property[bool](p, "RefuseManualStop"),
	}
	if job := property[[]any](p, "Job"); field[uint32](job, 0) != 0 {
		u.job = field[dbus.ObjectPath](job, 1)
	}
	return u, nil
}

// Running reports whether the unit is active or starting.
func (u *Unit) Running() bool { return u.Active() || u.ActiveState == "activating" }

// Down reports that the unit is neither running nor stopping.
func (u *Unit) Down() bool { return !u.Running() && u.ActiveState != "deactivating" }

// Missing reports that the manager knows of no file for the unit. It may still be running.
func (u *Unit) Missing() bool { return u.LoadState == "not-found" }

// HasJob reports whether a job is queued for the unit.
func (u *Unit) HasJob() bool { return u.job != "" }

// Related returns the units that have one of these relations to the unit, such as WantedBy.
func (u *Unit) Related(relations ...string) (names []string) {
	for _, relation := range relations {
		names = append(names, property[[]string](u.properties, relation)...)
	}
	return names
}

// Files returns the unit's file, which may be "", and then its drop-ins.
func (u *Unit) Files() []string {
	return append([]string{u.FragmentPath}, property[[]string](u.properties, "DropInPaths")...)
}

// Exists reports whether the unit has a file or an init script, or still runs without one.
func (m *Manager) Exists(u *Unit) (bool, error) {
	if u.properties != nil {
		return !u.Missing() || !u.Down() || m.HasInitScript(u.Name), nil
	}
	state, err := m.FileState(u.Name)
	return state != NotFound || m.HasInitScript(u.Name), err
}
