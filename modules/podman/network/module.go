// Package network is the module podman_network.
package network

import (
	"errors"
	"slices"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/resource"
)

var driverOptions = option.Table{
	{Name: "isolate", Type: option.Bool, Doc: "Block traffic to and from other isolated networks. Podman 6 isolates a network unless this is false."},
	{Name: "mtu", Type: option.Int, Doc: "The largest packet, in bytes."},
	{Name: "metric", Type: option.Int, Doc: "The metric of the default route."},
	{Name: "mode", Doc: "The mode of a `macvlan` or `ipvlan` network."},
	{Name: "parent", Doc: "The host interface under a `macvlan` or `ipvlan` network."},
	{Name: "vlan", Type: option.Int, Doc: "The VLAN tag."},
	{Name: "bclim", Type: option.Int, Doc: "The broadcast queueing threshold of a `macvlan` network."},
	{Name: "no_default_route", Doc: "With `1` or `true`, containers get no default route from this network."},
	{Name: "vrf", Doc: "The VRF that the bridge joins."},
	{Name: "bridge_name", Doc: "The bridge's name, passed under Docker's name for that option."},
	{Name: "driver_mtu", Doc: "The largest packet, passed under Docker's name for that option."},
}

// Module is podman_network.
var Module = &module.Module{
	Name: "podman_network", Peers: []string{"containers.podman.podman_network"}, Group: "podman",
	Summary: "Manage a Podman network",
	Description: []string{
		"Creates or removes a network, or writes its Quadlet file.",
		"Podman cannot edit a network, so one that differs from the task is replaced. With containers attached that needs `recreate`. " +
			"If the new network cannot be made, the old one is put back.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The network's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent", "quadlet"},
			Doc: "Whether the network exists. `quadlet` writes a `.network` file instead."},
		{Name: "driver", Doc: "The driver: `bridge`, which is Podman's default, `macvlan`, `ipvlan` or a plugin."},
		{Name: "subnet", Doc: "The subnet, in CIDR form. Unset, Podman picks one, and any is accepted later."},
		{Name: "gateway", Doc: "The gateway's address in `subnet`."},
		{Name: "ip_range", Doc: "The part of `subnet` that containers get addresses from: a CIDR or `FIRST-LAST`."},
		{Name: "net_config", Type: option.List, Elements: option.Dict, Doc: "Several subnets, in place of `subnet`.", Options: option.Table{
			{Name: "subnet", Required: true, Doc: "The subnet, in CIDR form."},
			{Name: "gateway", Required: true, Doc: "The gateway's address in it."},
			{Name: "ip_range", Doc: "The part of it that containers get addresses from."},
		}},
		{Name: "ipv6", Type: option.Bool, Doc: "Use both IPv4 and IPv6. Podman picks a subnet for a family that has none."},
		{Name: "internal", Type: option.Bool, Doc: "Give the network no way out."},
		{Name: "disable_dns", Type: option.Bool, Doc: "Do not resolve containers' names."},
		{Name: "dns", Type: option.List, Elements: option.Str, Doc: "The servers to which the network's resolver passes other names."},
		{Name: "route", Type: option.List, Elements: option.Str, Doc: "Static routes for containers, each `SUBNET,GATEWAY[,METRIC]`. " +
			"Podman 6 also takes `blackhole`, `unreachable` or `prohibit` in place of the gateway."},
		{Name: "interface_name", Doc: "The bridge's name, or the host interface under a `macvlan` or `ipvlan` network."},
		{Name: "ipam_driver", Choices: []string{"host-local", "dhcp", "none"}, Doc: "How containers get addresses."},
		{Name: "macvlan", Doc: "Make a `macvlan` network on this host interface."},
		{Name: "opt", Type: option.Dict, Options: driverOptions, Forwarded: true, Doc: "The driver's options."},
		{Name: "recreate", Type: option.Bool, Default: false,
			Doc: "Replace the network even if it has not changed, or has containers. They are connected to the new one."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "With `state: absent`, also remove the containers that use the network."},
		common.ExecutableOption, common.DebugOption,
	}, quadlet.Table),
	Rules: []option.Rule{option.Needs("ip_range", "subnet"), option.Needs("gateway", "subnet"), option.Exclusive("subnet", "net_config")},
	Examples: `- name: Create a network
  gopack.core.podman_network:
    name: backend
    subnet: 10.90.0.0/24
    internal: true

- name: Describe a network to systemd
  gopack.core.podman_network:
    name: backend
    state: quadlet
`,
	Returns: slices.Concat([]module.Return{
		{Name: "network", Type: option.Dict, Doc: "What `podman network inspect` says. Empty if there is no network."},
	}, resource.Returns, quadlet.Returns),
	Logic: module.Converges(run),
}

type options struct {
	resource.Options
	quadlet.FileOptions
	subnetOptions
	NetConfig                                  []subnetOptions
	Driver, InterfaceName, IPAMDriver, Macvlan string
	IPv6, Internal, DisableDNS                 *bool
	DNS, Route                                 []string
	Recreate, Force, Debug                     bool
}

type subnetOptions struct{ Subnet, Gateway, IPRange string }

func (o *options) Validate() error {
	err := errors.Join(o.CheckName("network"), o.CheckState(o.State))
	if err == nil && o.State == "present" {
		_, err = o.parseSubnets()
	}
	return err
}
