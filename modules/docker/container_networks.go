package docker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/value"
)

// networkOption is one item of `networks`.
type networkOption struct {
	Name, IPv4Address, IPv6Address string
	Aliases, Links                 []string
	DriverOpts                     *value.Dict
	MacAddress                     *string
	GwPriority                     *int
}

// wantedNetwork is a networkOption whose network has been looked up.
type wantedNetwork struct {
	docker.Endpoint
	name string
	// hostIP is the network's own default address for published ports.
	hostIP string
}

// readNetworks fills in networks, and the network mode that follows from them.
func (t *containerTask) readNetworks() error {
	for i, given := range t.Networks {
		network := wantedNetwork{name: given.Name, Endpoint: docker.Endpoint{
			IPAMConfig: docker.FixedAddresses{IPv4Address: given.IPv4Address, IPv6Address: given.IPv6Address},
			Aliases:    given.Aliases, Links: given.Links, DriverOpts: texts(given.DriverOpts),
			MacAddress: normalMAC(orZero(given.MacAddress)), GwPriority: orZero(given.GwPriority),
		}}
		switch found, err := t.daemon.Network(given.Name); {
		case err != nil:
			return err
		case found != nil:
			network.name, network.hostIP = found.Name, found.Options["com.docker.network.bridge.host_binding_ipv4"]
		case !t.call.Check:
			return fmt.Errorf("there is no network %s; make it with docker_network first", given.Name)
		}
		if err := t.daemon.Require("1.44", "networks.mac_address"); err != nil && given.MacAddress != nil {
			return err
		}
		if err := t.daemon.Require("1.48", "networks.gw_priority"); err != nil && given.GwPriority != nil {
			return err
		}
		if i == 0 && t.NetworkMode == nil && t.NetworksCLICompatible {
			t.NetworkMode = &network.name
		}
		isMain := network.name == docker.NetworkOfMode(orZero(t.NetworkMode))
		if mac := t.mac(); isMain && mac != "" && network.MacAddress != "" && network.MacAddress != mac {
			return fmt.Errorf("mac_address is %s, but networks gives %s for %s; leave one out", mac, network.MacAddress, network.name)
		}
		t.networks = append(t.networks, network)
	}
	return nil
}

// mac returns the task's `mac_address`, or "".
func (t *containerTask) mac() string { return normalMAC(orZero(t.MacAddress)) }

// hidesMAC warns if inspect does not show the container's MAC address on a network.
func (t *containerTask) hidesMAC(network string) bool {
	hidden := t.found.HidesMAC(network)
	if hidden {
		t.call.Warn("Docker does not show the MAC address of the stopped container %s on %s, so it is compared only once that runs.", t.Name, network)
	}
	return hidden
}

func endpointEntries(endpoint docker.Endpoint) entries {
	result := entries{
		"ipv4_address": normalAddress(endpoint.IPAMConfig.IPv4Address),
		"ipv6_address": normalAddress(endpoint.IPAMConfig.IPv6Address),
		"mac_address":  endpoint.MacAddress,
		"gw_priority":  plain(asJSON(endpoint.GwPriority)),
	}
	for _, alias := range endpoint.Aliases {
		result["aliases."+alias] = alias
	}
	for alias, name := range setOf(splitLink)(asJSON(endpoint.Links)) {
		result["links."+alias] = name
	}
	for key, item := range endpoint.DriverOpts {
		result["driver_opts."+key] = item
	}
	maps.DeleteFunc(result, func(_, item string) bool { return item == "" })
	return result
}

// planNetworks returns the steps that put the container on the task's networks.
// needsNew reports that those would lose a MAC address, so that the container has to be replaced.
func (t *containerTask) planNetworks(differences *converge.Differences) (steps []converge.Step, needsNew bool) {
	found := t.found
	for _, network := range t.networks {
		name, endpoint := network.name, network.Endpoint
		current := found.NetworkSettings.Networks[name].Endpoint
		current.MacAddress = found.CurrentMAC(name)
		have, want := endpointEntries(current), endpointEntries(endpoint)
		if found.IsOn(name) && endpoint.MacAddress != "" && t.hidesMAC(name) {
			delete(want, "mac_address")
		}
		if found.IsOn(name) && want.within(have) {
			continue
		}
		asksForMAC := endpoint.MacAddress != ""
		if name == found.MainNetwork() {
			asksForMAC = asksForMAC || t.mac() != ""
			// Since API 1.44, the container's own MAC address would be lost with the old endpoint.
			endpoint.MacAddress = cmp.Or(endpoint.MacAddress, t.mac(), found.Config.MacAddress)
		}
		needsNew = needsNew || asksForMAC && t.daemon.ConnectDropsMAC()
		verb, before := "connect ", any(nil)
		if found.IsOn(name) {
			verb, before = "reconnect ", have
		}
		differences.Add("networks."+name, before, want)
		steps = append(steps, connectionOf(found, name).step(t.daemon, verb+t.Name+" to "+name, &endpoint))
	}
	for _, name := range t.unwantedNetworks(found) {
		old := connectionOf(found, name)
		differences.Add("networks."+name, endpointEntries(*old.Endpoint), nil)
		steps = append(steps, old.step(t.daemon, "disconnect "+t.Name+" from "+name, nil))
	}
	return steps, needsNew
}

// unwantedNetworks returns the networks that a strict comparison takes the container off.
func (t *containerTask) unwantedNetworks(c *docker.Container) []string {
	if t.comparisons["networks"] != strictly || t.Networks == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.NetworkSettings.Networks)), func(name string) bool {
		return slices.ContainsFunc(t.networks, func(network wantedNetwork) bool { return network.name == name })
	})
}
