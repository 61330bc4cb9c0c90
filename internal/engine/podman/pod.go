package podman

import (
	"slices"
	"time"
)

// Pod is what `podman pod inspect` says.
type Pod struct {
	Document
	ID, Name, Hostname string
	// State begins with a capital, as in "Running". The states of the containers do not.
	State            string
	Created          time.Time
	CreateCommand    []string
	Labels           map[string]string
	Containers       []struct{ ID, Name, State string }
	InfraContainerID string
	InfraConfig      struct {
		Networks, DNSServer, DNSSearch, HostAdd []string
		PortBindings                            PortBindings
	}
}

// Members names the pod's containers, apart from its infra container.
func (p *Pod) Members() (names []string) {
	for _, container := range p.Containers {
		if container.ID != p.InfraContainerID {
			names = append(names, container.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Has reports whether one of the pod's containers is in this state. It is false for nil.
func (p *Pod) Has(state string) bool {
	return p != nil && slices.ContainsFunc(p.Containers, func(c struct{ ID, Name, State string }) bool { return c.State == state })
}

// Pod returns the pod with this name or ID, or nil.
func (c *Client) Pod(name string) (*Pod, error) {
	if !IsValidName(name) {
		return nil, nil
	}
	found, err := Inspect[Pod](c, "pod", name)
	if found == nil || !IsCalled(name, found.Name, found.ID) {
		return nil, err
	}
	return found, nil
}
