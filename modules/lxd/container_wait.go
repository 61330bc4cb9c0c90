package lxd

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/lxdapi"
)

// runningOperations lists those of one class at the path of a project's operations.
func runningOperations(client *lxdapi.Client, path, class string) ([]api.Operation, error) {
	var byStatus map[string][]api.Operation
	_, err := client.Get(lxdapi.WithQuery(path, "recursion", "1"), &byStatus)
	return slices.DeleteFunc(byStatus["running"], func(o api.Operation) bool { return o.Class != class }), err
}

// awaitOperations waits for work on the instance that is under way, such as that of a run that was killed.
func (t *task) awaitOperations() error {
	operations, err := runningOperations(t.client, t.client.Path("operations"), api.OperationClassTask)
	if err != nil {
		return ignoreNotFound(err)
	}
	for _, operation := range operations {
		// A command in the instance may run for good, and stands in nobody's way.
		if concerns(operation, t.name) && operation.Description != "Executing command" {
			_ = t.client.Wait(operation.ID) // Its outcome is for whoever asked for it.
		}
	}
	return nil
}

// concerns reports whether an operation works on the instance, or on a snapshot or backup of it.
// LXD names its subject in the metadata since 6.7. Older releases and Incus list it among the resources.
func concerns(operation api.Operation, instance string) bool {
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

func (t *task) awaitAddresses() error {
	patience := time.Duration(t.Args.Int("timeout")) * time.Second
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		lacking, err := t.readAddresses()
		if err != nil || lacking == "" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s the instance %s has no IPv4 address on %s; check its network and its DHCP client, or raise timeout",
				patience, t.name, lacking)
		}
	}
}

// readAddresses puts the addresses in the result, and names the interfaces that are still to get one.
func (t *task) readAddresses() (lacking string, err error) {
	var instance api.Instance
	var state api.InstanceState
	if _, err = t.client.Get(t.client.Path("instances", t.name), &instance); err == nil {
		_, err = t.client.Get(t.client.Path("instances", t.name, "state"), &state)
	}
	if err != nil {
		return "", t.failure("reading addresses", err)
	}
	t.Result["addresses"], lacking = ipv4Addresses(instance, state)
	return lacking, nil
}

// ipv4Addresses waits only on LXD's own devices where it can tell them: an engine inside the instance makes links that never get an address.
func ipv4Addresses(instance api.Instance, state api.InstanceState) (addresses map[string][]string, lacking string) {
	fromLXD := map[string]bool{}
	for name, device := range instance.ExpandedDevices {
		fromLXD[strings.ToLower(device["hwaddr"])], fromLXD[instance.Config["volatile."+name+".hwaddr"]] = true, true
	}
	delete(fromLXD, "")
	addresses = map[string][]string{}
	var all, devices []string
	for name, link := range state.Network {
		if name == "lo" {
			continue
		}
		addresses[name], all = []string{}, append(all, name)
		if fromLXD[link.Hwaddr] {
			devices = append(devices, name)
		}
		for _, address := range link.Addresses {
			if address.Family == "inet" {
				addresses[name] = append(addresses[name], address.Address)
			}
		}
	}
	if len(all) == 0 {
		return addresses, "any interface"
	}
	if len(devices) == 0 {
		devices = all
	}
	slices.Sort(devices)
	return addresses, strings.Join(slices.DeleteFunc(devices, func(name string) bool { return len(addresses[name]) > 0 }), ", ")
}
