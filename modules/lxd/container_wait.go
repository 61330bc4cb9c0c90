package lxd

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
)

// waitAndPlanAgain comes before the first change. The server may still be working for a run that
// was killed, or may have finished that work since the plan was made.
func (t *task) waitAndPlanAgain() error {
	if err := t.client.WaitForInstance(t.name); err != nil {
		return err
	}
	t.waited = true
	return converge.ErrStale
}

// planWaiting plans the waits that the task asks for. They run even if nothing changes, and their failure undoes nothing.
func (t *instanceTask) planWaiting(from string) (*converge.Change, error) {
	o, change := t.options, &converge.Change{}
	if o.WaitForContainer {
		wait := func() error { return t.client.WaitForInstance(t.name) }
		change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: wait})
	}
	if !o.WaitForIPv4Addresses || (o.State != started && o.State != restarted) {
		return change, nil
	}
	change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: t.waitForAddresses})
	// Check mode does not wait, and reports the addresses that are there now.
	var err error
	if t.Check && from == absent {
		t.addresses = map[string][]string{}
	} else if t.Check {
		_, err = t.readAddresses()
	}
	return change, err
}

func (t *instanceTask) waitForAddresses() error {
	timeout := time.Duration(t.options.Timeout) * time.Second
	defer t.Host.Begin("waiting for the instance's addresses").End()
	for began := t.Host.Now(); ; t.Host.Sleep(200 * time.Millisecond) {
		lacking, err := t.readAddresses()
		if err != nil || lacking == "" {
			return err
		}
		if t.Host.Since(began) > timeout {
			return fmt.Errorf("after %s the instance %s has no IPv4 address on %s; check its network and its DHCP client, or raise timeout",
				timeout, t.name, lacking)
		}
	}
}

// readAddresses sets t.addresses, and names the interfaces that have none yet.
func (t *instanceTask) readAddresses() (lacking string, err error) {
	var state api.InstanceState
	instance, _, err := t.client.Instances().Get(t.name)
	if err == nil {
		state, err = t.client.InstanceState(t.name)
	}
	if err == nil {
		t.addresses, lacking = ipv4Addresses(instance, state)
	}
	return lacking, t.failure("reading addresses", err)
}

// ipv4Addresses counts only LXD's own devices as lacking an address, if it can tell which they are.
// A container engine inside the instance makes interfaces that never get one.
func ipv4Addresses(instance *api.Instance, state api.InstanceState) (addresses map[string][]string, lacking string) {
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

// whileBusy repeats a request while the server is busy with the instance. After a failed start it
// goes on tidying up for a while, in no operation that could be waited for.
func (t *task) whileBusy(request func() error) error {
	for began := t.Host.Now(); ; t.Host.Sleep(250 * time.Millisecond) {
		if err := request(); !lxd.IsBusy(err) || t.Host.Since(began) > time.Minute {
			return err
		}
	}
}
