package lxd

import (
	"cmp"
	"fmt"
	"net/netip"

	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Network is lxd_network.
var Network = &module.Module{
	Name:    "lxd_network",
	Group:   "lxd",
	Summary: "Manage LXD and Incus networks",
	Description: []string{
		"Creates, updates and deletes a managed network. A network is changed in place, and never by deleting it.",
		"A bridge whose subnet overlaps that of another managed bridge is refused.",
	},
	Options: objectTable("network",
		option.Option{Name: "type", Doc: "The kind of network, such as `bridge`, `macvlan` or `ovn`. Unset, the server chooses. It cannot be changed."},
		mergedConfigOption("An address of `auto` is chosen once, and then kept."),
		projectOption,
		targetOption("The cluster member whose own settings these are. Run the task for each member, and then once with no `target`."),
	),
	Examples: `- name: Make a bridge with NAT and no IPv6
  gopack.core.lxd_network:
    name: hostb:apps
    config:
      ipv4.address: 10.60.0.1/24
      ipv4.nat: true
      ipv6.address: none
`,
	Returns: objectReturns("`update`"),
	Logic: module.Converges(func(call *module.Call, o *networkOptions) error {
		o.merge, o.fixed.Type = true, o.Type
		return networkKind.converge(&task{Call: call, kind: "network", fullName: &o.Name, project: o.Project, target: o.Target}, &o.objectOptions)
	}),
}

type networkOptions struct {
	objectOptions
	Type, Project, Target string
}

var networkKind = objectKind{
	collection: (*lxd.Client).Networks, updateAction: "update", perMember: true,
	exists:    func(network *lxd.Object) bool { return network.Managed },
	satisfies: networkSatisfies, check: checkNetwork,
}

func networkSatisfies(network *lxd.Object, key, wanted string) bool {
	if key != "ipv4.address" && key != "ipv6.address" && key != "fan.underlay_subnet" {
		return false
	}
	stored, err := netip.ParsePrefix(network.Config[key])
	asked, _ := netip.ParsePrefix(wanted)
	return err == nil && (wanted == "auto" || asked == stored)
}

func checkNetwork(t *task, old, wanted *lxd.Object) error {
	if wanted == nil {
		return t.refuseIfUsed(old)
	}
	if cmp.Or(wanted.Type, "bridge") != "bridge" {
		return nil
	}
	if taken, _, _ := t.client.Networks().Get(t.name); taken != nil && !taken.Managed {
		return fmt.Errorf("the network %s is an interface of the host, which the server does not manage; use another name", t.name)
	}
	others, err := t.client.Networks().List()
	if err != nil {
		return t.failure("listing networks", lxd.IgnoreNotFound(err))
	}
	for _, other := range others {
		if other.Name == wanted.Name || other.Type != "bridge" {
			continue
		}
		// The server takes overlapping subnets, and the host then routes to only one of the two.
		for _, key := range []string{"ipv4.address", "ipv6.address"} {
			ours, _ := netip.ParsePrefix(wanted.Config[key])
			theirs, _ := netip.ParsePrefix(other.Config[key])
			if ours.Overlaps(theirs) && (old == nil || old.Config[key] != wanted.Config[key]) {
				return fmt.Errorf("the %s %s of the network %s overlaps %s of the network %s; choose another subnet", key, ours, t.name, theirs, other.Name)
			}
		}
	}
	return nil
}
