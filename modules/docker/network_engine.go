package docker

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gopack/internal/engine/docker"
)

// networkEngine is the network.Engine for one Docker network.
type networkEngine struct {
	daemon *docker.Client
	name   string
}

func (e networkEngine) ID() (string, error) {
	found, err := e.daemon.Network(e.name)
	if found == nil {
		return "", err
	}
	return found.ID, nil
}

func (e networkEngine) Members() (map[string]docker.Endpoint, error) {
	names, err := e.daemon.ContainersUsing("network", e.name)
	members := map[string]docker.Endpoint{}
	for _, name := range names {
		found, err := e.daemon.Container(name)
		if err != nil {
			return nil, err
		}
		if found != nil && found.IsOn(e.name) {
			members[name] = found.Endpoints()[e.name]
		}
	}
	return members, err
}

func (e networkEngine) Create(spec docker.NetworkSpec) error {
	return e.daemon.CreateNetwork(e.name, spec)
}
func (e networkEngine) Remove() error { return e.daemon.RemoveNetwork(e.name) }
func (e networkEngine) Disconnect(container string) error {
	return e.daemon.Disconnect(e.name, container)
}

func (e networkEngine) Connect(members map[string]docker.Endpoint) (failures error) {
	// Those with fixed addresses go first, before the daemon hands the addresses to others.
	fixed := func(name string) int { return len(plain(asJSON(members[name].IPAMConfig))) }
	names := slices.Sorted(maps.Keys(members))
	slices.SortStableFunc(names, func(a, b string) int { return fixed(b) - fixed(a) })
	for _, name := range names {
		found, err := e.daemon.Container(name)
		if found != nil && !found.IsOn(e.name) {
			err = e.daemon.Connect(e.name, name, members[name])
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot connect %s: %w", name, err))
		}
	}
	return failures
}
