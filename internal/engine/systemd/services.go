package systemd

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/godbus/dbus/v5"
)

// Service is one row of the list of all services.
type Service struct {
	Name string
	// Listed reports that the manager had the service loaded. Otherwise only its file is known.
	Listed                           bool
	LoadState, ActiveState, SubState string
	// FileState is empty for a service with no file of its own name.
	FileState string
}

// listedUnit is a row of the manager's list of loaded units.
type listedUnit struct {
	Name, Description, LoadState, ActiveState, SubState, Following string
	Path                                                           dbus.ObjectPath
	JobID                                                          uint32
	JobType                                                        string
	JobPath                                                        dbus.ObjectPath
}

// RunningInstances returns the running instances of a template.
func (m *Manager) RunningInstances(template string) (names []string, err error) {
	var listed []listedUnit
	pattern := strings.ReplaceAll(InstanceOf(template, "*"), `\`, `\\`)
	err = m.call("ListUnitsByPatterns", []string{"active", "activating", "reloading"}, []string{pattern}).Store(&listed)
	for _, row := range listed {
		names = append(names, row.Name)
	}
	return names, err
}

// Services returns every service that is loaded or has a file.
func (m *Manager) Services() (services []Service, err error) {
	pattern := []string{"*.service"}
	var loaded, others []listedUnit
	var files []struct{ Path, State string }
	if err = m.call("ListUnitsByPatterns", []string{}, pattern).Store(&loaded); err == nil {
		err = m.call("ListUnitFilesByPatterns", []string{}, pattern).Store(&files)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the services: %w", err)
	}
	index := map[string]int{}
	for _, row := range loaded {
		index[row.Name] = len(services)
		services = append(services, Service{Name: row.Name, Listed: true, LoadState: row.LoadState, ActiveState: row.ActiveState, SubState: row.SubState})
	}
	var unlisted []string
	for _, f := range files {
		name := filepath.Base(f.Path)
		if _, known := index[name]; !known {
			index[name] = len(services)
			services = append(services, Service{Name: name})
			if !IsTemplate(name) {
				unlisted = append(unlisted, name)
			}
		}
		services[index[name]].FileState = f.State
	}
	// The row for an alias has the name of its unit, so rows are matched by their order.
	if err := m.call("ListUnitsByNames", unlisted).Store(&others); err == nil && len(others) == len(unlisted) {
		for i, row := range others {
			services[index[unlisted[i]]].ActiveState = row.ActiveState
		}
		return services, nil
	}
	for _, name := range unlisted {
		if u, err := m.Unit(name); err == nil {
			services[index[name]].ActiveState = u.ActiveState
		}
	}
	return services, nil
}
