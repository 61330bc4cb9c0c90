package systemd

import (
	"slices"
	"sync"

	"github.com/godbus/dbus/v5"
)

// event is the end of a job, or new properties of a unit.
type event struct {
	// path is the job's or the unit's.
	path dbus.ObjectPath
	// unit and result are set for the end of a job.
	unit, result string
	changed      properties
}

// eventLog keeps the manager's signals in order. Only they tell what a short-lived unit did.
// By the time that we ask, systemd may have restarted or unloaded it.
type eventLog struct {
	mutex  sync.Mutex
	events []event
	// arrived can be read when a new event has come.
	arrived chan struct{}
}

// DeliverSignal implements dbus.SignalHandler.
func (l *eventLog) DeliverSignal(_, name string, signal *dbus.Signal) {
	var received event
	switch body := signal.Body; {
	case name == "JobRemoved" && len(body) == 4:
		received = event{path: field[dbus.ObjectPath](body, 1), unit: field[string](body, 2), result: field[string](body, 3)}
	case name == "PropertiesChanged":
		received = event{path: signal.Path, changed: properties{}}
		// Other properties are dropped to save memory, because signals come for every unit on the host.
		for key, v := range field[map[string]dbus.Variant](body, 1) {
			if slices.Contains([]string{"ActiveState", "SubState", "Result", "ExecMainCode", "ExecMainStatus"}, key) {
				received.changed[key] = v
			}
		}
	default:
		return
	}
	l.mutex.Lock()
	l.events = append(l.events, received)
	l.mutex.Unlock()
	select {
	case l.arrived <- struct{}{}:
	default:
	}
}

func (l *eventLog) clear() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.events = nil
}

func (l *eventLog) all() []event {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.events
}

// field returns one member of a D-Bus structure, or the zero value.
func field[T any](members []any, index int) (result T) {
	if index < len(members) {
		result, _ = members[index].(T)
	}
	return result
}
