package units

import (
	"fmt"
	"path/filepath"
)

// Service is one row of the list of all services.
type Service struct {
	Name string
	// Listed says that the manager had it loaded. Otherwise only its file is known.
	Listed                           bool
	LoadState, ActiveState, SubState string
	// FileState is empty for a service with no file of its own name.
	FileState string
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
			if !isTemplate(name) {
				unlisted = append(unlisted, name)
			}
		}
		services[index[name]].FileState = f.State
	}
	// An alias answers under its unit's name, so rows are matched by their order.
	if err := m.call("ListUnitsByNames", unlisted).Store(&others); err == nil && len(others) == len(unlisted) {
		for i, row := range others {
			services[index[unlisted[i]]].ActiveState = row.ActiveState
		}
		return services, nil
	}
	for _, name := range unlisted {
		if u, err := m.Unit(name); err == nil {
			services[index[name]].ActiveState = u.text("ActiveState")
		}
	}
	return services, nil
}
