package network

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/modules/podman/common"
)

// member is a container's place on a network, which Podman forgets on a disconnect. It is stored in the journal.
type member struct {
	Aliases, Addresses []string
	// MAC is set only if the container's command has fixed it.
	MAC string `json:",omitempty"`
}

// engine is Podman's side of a network's replacement.
type engine struct {
	client *podman.Client
	name   string
}

func (e engine) find() (*podman.Network, error) {
	found, err := podman.Inspect[podman.Network](e.client, "network", e.name)
	if found == nil || !podman.IsCalled(e.name, found.Name, found.ID) {
		return nil, err
	}
	return found, nil
}

// identity tells a network from its replacement. The ID is not enough, because with CNI it is a hash of the name.
func identity(network *podman.Network) string {
	if network == nil {
		return ""
	}
	return strings.Join(observed(network).restoreArgs(network.ID, true), " ")
}

func (e engine) ID() (string, error) {
	network, err := e.find()
	return identity(network), err
}

// Members lists a pod by its infra container. Containers that share another's network are left out.
func (e engine) Members() (map[string]member, error) {
	names, err := e.client.ContainerNames("network=" + e.name)
	if err != nil {
		return nil, err
	}
	containers, err := podman.InspectMany[podman.Container](e.client, "container", names...)
	members := map[string]member{}
	for _, container := range containers {
		place, connected := container.NetworkSettings.Networks[e.name]
		if connected && !strings.HasPrefix(container.HostConfig.NetworkMode, "container:") {
			// A container that is not running shows no addresses.
			fixed := fixedSettings(container.Config.CreateCommand, e.name)
			addresses := []string{cmp.Or(place.IPAddress, fixed["ip"]), cmp.Or(place.GlobalIPv6Address, fixed["ip6"])}
			members[container.Name] = member{Aliases: place.Aliases, Addresses: addresses, MAC: fixed["mac"]}
		}
	}
	return members, err
}

// fixedSettings returns the ip, ip6 and mac that the command of a container or pod gives it on a network.
func fixedSettings(command []string, network string) map[string]string {
	fixed := map[string]string{}
	for _, given := range slices.Concat(podman.FlagValues(command, "--network"), podman.FlagValues(command, "--net")) {
		name, options, _ := strings.Cut(given, ":")
		if name != network {
			continue
		}
		// Podman takes these flags only from a container with one network.
		for key, flag := range map[string]string{"ip": "--ip", "ip6": "--ip6", "mac": "--mac-address"} {
			for _, text := range podman.FlagValues(command, flag) {
				fixed[key] = text
			}
		}
		for option := range strings.SplitSeq(options, ",") {
			key, text, _ := strings.Cut(option, "=")
			if key == "ip" && strings.Contains(text, ":") {
				key = "ip6"
			}
			fixed[key] = text
		}
	}
	return fixed
}

func (e engine) Create(args []string) error { return e.change(args...) }
func (e engine) Remove() error              { return e.change("network", "rm", e.name) }

func (e engine) Disconnect(container string) error {
	return e.change("network", "disconnect", e.name, container)
}

func (e engine) change(args ...string) error {
	// If we are killed, the next run waits for these. A disconnect may start a DNS server, which would hold the lock for ever.
	if _, err := e.client.Run(host.Command{Argv: args, Changes: true, KeepLocks: args[1] != "disconnect"}); err != nil {
		return fmt.Errorf("cannot replace network %s: %w", e.name, err)
	}
	return nil
}

func (e engine) Connect(members map[string]member) (failures error) {
	if len(members) == 0 {
		return nil
	}
	network, err := e.find()
	if network == nil {
		return cmp.Or(err, fmt.Errorf("cannot connect containers to network %s: it is gone", e.name))
	}
	connected, err := e.client.ContainerNames("network=" + e.name)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if slices.Contains(connected, name) {
			continue
		}
		args := slices.Concat([]string{"network", "connect", e.name, name}, members[name].flags(network))
		if err := e.client.Change(args...); err != nil && !podman.Says(err, "no such container") {
			failures = errors.Join(failures, fmt.Errorf("cannot connect %s to network %s again: %w", name, e.name, err))
		}
	}
	return failures
}

// flags asks for the member's aliases, and for those of its former addresses that the network can still give.
func (m member) flags(network *podman.Network) []string {
	flags := append(common.EachWithFlag("--alias", m.Aliases...), common.TextFlag("--mac-address", m.MAC)...)
	for _, text := range m.Addresses {
		address, _ := netip.ParseAddr(text)
		if !slices.ContainsFunc(network.Subnets, func(s podman.Subnet) bool { return s.Subnet.Contains(address) && s.Gateway != text }) {
			continue
		}
		if address.Is4() {
			flags = append(flags, "--ip", text)
		} else {
			flags = append(flags, "--ip6", text)
		}
	}
	return flags
}
