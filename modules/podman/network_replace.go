package podman

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/host/safefile"
	"gopack/internal/module"
	"gopack/internal/replace"
)

// networkMember is a container's place on a network, which Podman forgets on a disconnect.
type networkMember struct {
	Name               string
	Aliases, Addresses []string
}

func planNetworkReplacement(t *resourceTask, old gjson.Result, differences replace.Differences) (*module.Plan, error) {
	members, err := networkMembers(t)
	if err != nil {
		return nil, err
	}
	if len(members) > 0 && !t.Args.Bool("recreate") {
		var names []string
		for _, member := range members {
			names = append(names, member.Name)
		}
		return nil, fmt.Errorf("network %s must be replaced (%s), which would cut off the containers %s; nothing was changed. "+
			"Set `recreate: true` to replace it and connect them again", t.name, differences.Reason(), strings.Join(names, ", "))
	}
	// No option sets labels, so those that the network has are somebody else's, and stay.
	labels := eachWithFlag("--label", sortedPairs(textsOfObject(old.Get("labels")))...)
	remove, create := []string{"network", "rm", t.name}, append(networkCreateArgs(t.Args), labels...)
	t.podman.record(remove...)
	t.podman.record(create...)
	t.note("recreated %s", t.name)

	apply := func() error {
		canNameBridge, err := t.podman.atLeast(4, 5)
		if err != nil {
			return err
		}
		if err := rememberNetworkMembers(t, members); err != nil {
			return err
		}
		for _, member := range members {
			if err == nil {
				_, err = t.podman.change("network", "disconnect", t.name, member.Name)
			}
		}
		if err == nil {
			_, err = t.podman.change(remove...)
		}
		var undoErr error
		if err == nil {
			if _, err = t.podman.change(create...); err == nil {
				return finishNetwork(t)
			}
			_, undoErr = t.podman.change(append(observedNetwork(old).restoreArgs(t.name, canNameBridge), labels...)...)
		}
		if undoErr == nil {
			undoErr = finishNetwork(t)
		}
		if undoErr != nil {
			t.Result["changed"] = true
			return fmt.Errorf("cannot replace network %s: %w; putting the old one back failed too: %w", t.name, err, undoErr)
		}
		return fmt.Errorf("cannot replace network %s, so it has its old settings: %w", t.name, err)
	}
	return &module.Plan{Changed: true, Diffs: differences.Diffs("network " + t.name), Apply: apply}, nil
}

// networkMembers lists the attached containers. A pod is attached through its infra container.
func networkMembers(t *resourceTask) (members []networkMember, err error) {
	names, err := t.users("network=" + t.name)
	if err != nil {
		return nil, err
	}
	containers, _, err := inspectAll(t.podman, "container", names)
	for _, container := range containers {
		place := container.Get("NetworkSettings.Networks").Map()[t.name]
		if !place.Exists() || strings.HasPrefix(container.Get("HostConfig.NetworkMode").Str, "container:") {
			continue
		}
		members = append(members, networkMember{
			Name:      container.Get("Name").Str,
			Aliases:   textsOfArray(place.Get("Aliases")),
			Addresses: textsOfArray(place.Get("[IPAddress,GlobalIPv6Address]")),
		})
	}
	return members, err
}

// finishNetwork connects the containers that this run, or a killed one, took off the network, and reports the network.
func finishNetwork(t *resourceTask) error {
	found, err := t.find("name", "id")
	if err != nil {
		return err
	}
	t.Result["network"] = facts(found)
	members := recallNetworkMembers(t)
	if len(members) == 0 {
		return nil
	}
	attached, err := t.users("network=" + t.name)
	if err != nil {
		return err
	}
	var failures []error
	for _, member := range members {
		if slices.Contains(attached, member.Name) {
			continue
		}
		connect := slices.Concat([]string{"network", "connect", t.name, member.Name}, eachWithFlag("--alias", member.Aliases...))
		_, err := t.podman.change(slices.Concat(connect, member.addressArgs(observedNetwork(found)))...)
		if err != nil && !isNotFound(err) {
			t.Result["changed"] = true
			failures = append(failures, fmt.Errorf("cannot connect %s to network %s again; the next run retries: %w", member.Name, t.name, err))
		}
	}
	if failures != nil {
		return errors.Join(failures...)
	}
	return forgetNetworkMembers(t)
}

// addressArgs asks for the member's former addresses, where the network still has them to give.
func (m networkMember) addressArgs(network networkSettings) (args []string) {
	for _, text := range m.Addresses {
		address, _ := netip.ParseAddr(text)
		if !slices.ContainsFunc(network.subnets, func(s networkSubnet) bool { return s.prefix.Contains(address) && s.gateway != text }) {
			continue
		}
		if address.Is4() {
			args = append(args, "--ip", text)
		} else {
			args = append(args, "--ip6", text)
		}
	}
	return args
}

func networkMembersPath(t *resourceTask) string {
	return replace.NotePath("podman network", t.podman.executable+" "+t.name)
}

func rememberNetworkMembers(t *resourceTask, members []networkMember) error {
	if len(members) == 0 {
		return nil
	}
	// What a killed run noted comes last, and is passed over for a container that is attached again.
	for _, earlier := range recallNetworkMembers(t) {
		if !slices.ContainsFunc(members, func(m networkMember) bool { return m.Name == earlier.Name }) {
			members = append(members, earlier)
		}
	}
	encoded, err := json.Marshal(members)
	if err != nil {
		return err
	}
	return safefile.Write(networkMembersPath(t), encoded, 0o600)
}

func recallNetworkMembers(t *resourceTask) (members []networkMember) {
	if encoded, err := os.ReadFile(networkMembersPath(t)); err != nil || json.Unmarshal(encoded, &members) != nil {
		return nil
	}
	return members
}

func forgetNetworkMembers(t *resourceTask) error {
	if t.Check {
		return nil
	}
	if err := os.Remove(networkMembersPath(t)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
