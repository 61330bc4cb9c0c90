package lxd

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/canonical/lxd/shared/api"
)

// NewInstance is the request that creates an instance. Source is a map, so that keys of newer servers reach them.
type NewInstance struct {
	api.InstancePut
	Name   string         `json:"name"`
	Type   string         `json:"type"`
	Source map[string]any `json:"source"`
}

// Instances returns the containers and virtual machines of the client's project.
func (c *Client) Instances() Collection[api.Instance] { return inProject[api.Instance](c, "instances") }

// Snapshots returns an instance's snapshots.
func (c *Client) Snapshots(instance string) Collection[api.InstanceSnapshot] {
	return Below[api.InstanceSnapshot](c.Instances(), instance, "snapshots")
}

// FullInstances returns the instances with their state and snapshots, in one request. T holds what the caller needs of each.
func FullInstances[T any](c *Client, allProjects bool) (instances []T, err error) {
	listed := c.Instances()
	if allProjects {
		listed = collection[api.Instance](c, "instances").With("all-projects", "true")
	}
	_, err = c.get(listed.With("recursion", "2").path(), &instances)
	return instances, err
}

// GlobalAddresses returns each interface's addresses that reach beyond its link, those of IPv4 first. state may be nil.
func GlobalAddresses(state *api.InstanceState) map[string][]string {
	addresses := map[string][]string{}
	for _, family := range []string{"inet", "inet6"} {
		for name, link := range cmp.Or(state, &api.InstanceState{}).Network {
			for _, address := range link.Addresses {
				if address.Family == family && address.Scope == "global" {
					addresses[name] = append(addresses[name], address.Address)
				}
			}
		}
	}
	return addresses
}

// InstanceState returns what an instance is doing now, with its addresses.
func (c *Client) InstanceState(name string) (state api.InstanceState, err error) {
	_, err = c.get(c.Instances().path(name, "state"), &state)
	if mentions(err, "Invalid PID -1") {
		// Incus fails so while it tidies up after a failed start. This is what LXD answers then.
		return api.InstanceState{StatusCode: api.Running, Pid: -1}, nil
	}
	return state, err
}

// SetInstanceState starts, stops, restarts, freezes or unfreezes an instance.
func (c *Client) SetInstanceState(name string, request api.InstanceStatePut) error {
	err := c.do(http.MethodPut, c.Instances().path(name, "state"), request, "")
	if mentions(err, alreadyRunning) {
		// The start that a killed run asked for may have come first.
		if state, _ := c.InstanceState(name); state.Pid > 0 {
			return nil
		}
	}
	return err
}

// ProfilesOf returns the profiles of INSTANCE or INSTANCE/SNAPSHOT. An empty project means the client's.
func (c *Client) ProfilesOf(project, name string) ([]string, error) {
	segments := []string{name}
	if instance, snapshot, found := strings.Cut(name, "/"); found {
		segments = []string{instance, "snapshots", snapshot}
	}
	var found api.InstancePut
	instances := collection[api.Instance](c, "instances").With("project", cmp.Or(project, c.Project, "default"))
	_, err := c.get(instances.path(segments...), &found)
	return found.Profiles, err
}

// WaitForInstance waits for the operations that are working on an instance, such as those of a run that was killed.
func (c *Client) WaitForInstance(name string) error {
	operations, err := running(c.operations(), api.OperationClassTask)
	for _, operation := range operations {
		// A command in the instance may never end, and it blocks nothing.
		if worksOn(operation, name) && operation.Description != "Executing command" {
			_ = c.wait(operation.ID) // A failure is reported to whoever started the operation.
		}
	}
	return IgnoreNotFound(err)
}

// worksOn reports whether an operation works on the instance, or on a snapshot or backup of it.
// Since 6.7, LXD names the subject in the metadata. Older releases and Incus list it among the resources.
func worksOn(operation api.Operation, instance string) bool {
	var subjects []string
	for _, resources := range operation.Resources {
		subjects = append(subjects, resources...)
	}
	for _, key := range []string{api.MetadataEntityURL, api.MetadataOriginalEntityURL} {
		if subject, named := operation.Metadata[key].(string); named {
			subjects = append(subjects, subject)
		}
	}
	return slices.ContainsFunc(subjects, func(subject string) bool {
		parsed, err := url.Parse(subject)
		return err == nil && strings.HasPrefix(parsed.Path+"/", "/1.0/instances/"+instance+"/")
	})
}
