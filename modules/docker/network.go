package docker

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Network is docker_network.
var Network = &module.Module{
	Name:    "docker_network",
	Peers:   []string{"community.docker.docker_network"},
	Group:   "docker",
	Summary: "Manage a Docker network",
	Description: []string{
		"Creates or removes a network, and connects containers to it.",
		"Docker cannot change a network, so one that differs from the task is made again. Its containers, stopped ones too, " +
			"are connected to the new one with their aliases and fixed addresses. If any of that fails, the old network is put back.",
	},
	Options: withSharedOptions(option.Table{
		{Name: "name", Aliases: []string{"network_name"}, Required: true, Doc: "The network's name."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"},
			Doc: "Whether the network should exist. Removing it disconnects its containers."},
		{Name: "connected", Aliases: []string{"containers"}, Type: option.List, Elements: option.Str, Default: []string{},
			Doc: "The containers that should be connected. If any are listed, other running ones are disconnected."},
		{Name: "appends", Aliases: []string{"incremental"}, Type: option.Bool, Default: false, Doc: "Leave containers that `connected` does not list."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Make the network again even if nothing differs."},
		{Name: "driver", Default: "bridge", Doc: "The network driver."},
		{Name: "driver_options", Type: option.Dict, Doc: "Options for the driver."},
		{Name: "labels", Type: option.Dict, Doc: "Labels that the network should have."},
		{Name: "internal", Type: option.Bool, Doc: "Give the network no route out."},
		{Name: "enable_ipv4", Type: option.Bool, Doc: "Give containers IPv4 addresses. Needs API 1.47."},
		{Name: "enable_ipv6", Type: option.Bool, Doc: "Give containers IPv6 addresses."},
		{Name: "ipam_driver", Doc: "The driver that hands out addresses."},
		{Name: "ipam_driver_options", Type: option.Dict, Doc: "Options for `ipam_driver`."},
		{Name: "ipam_config", Type: option.List, Elements: option.Dict, Doc: "The network's address pools.", Options: option.Table{
			{Name: "subnet", Doc: "The subnet, such as `10.1.0.0/24`."},
			{Name: "iprange", Doc: "The part of the subnet that containers get addresses from."},
			{Name: "gateway", Doc: "The gateway's address."},
			{Name: "aux_addresses", Type: option.Dict, Doc: "Addresses to keep free, by name."},
		}},
		{Name: "scope", Choices: []string{"local", "global", "swarm"}, Doc: "How far the network reaches."},
		{Name: "attachable", Type: option.Bool, Doc: "Let plain containers join a swarm's network."},
		{Name: "ingress", Type: option.Bool, Doc: "Make it the swarm's routing mesh."},
		{Name: "config_only", Type: option.Bool, Doc: "Make a network that only holds settings for others."},
		{Name: "config_from", Doc: "The `config_only` network to take settings from."},
	}),
	Examples: `
- name: Give the cluster a network of its own
  gopack.core.docker_network:
    name: cluster
    ipam_config:
      - subnet: 10.1.0.0/24
`,
	Returns: []module.Return{
		{Name: "network", Type: option.Dict, When: "`state` is `present`", Doc: "What `docker network inspect` shows."},
		actionsReturn,
	},
	Logic: module.Converges(runNetwork),
}

type networkOptions struct {
	sharedOptions
	Name, State, Driver, IPAMDriver, Scope                            string
	Connected                                                         []string
	Appends, Force                                                    bool
	DriverOptions, Labels, IPAMDriverOptions                          *value.Dict
	Internal, EnableIPv4, EnableIPv6, Attachable, Ingress, ConfigOnly *bool
	ConfigFrom                                                        *string
	IPAMConfig                                                        []struct {
		Subnet, IPRange, Gateway string
		AuxAddresses             *value.Dict
	}

	// spec is filled in by Validate.
	spec docker.NetworkSpec
}

func (o *networkOptions) Validate() (err error) {
	o.spec = docker.NetworkSpec{
		Driver: o.Driver, Scope: o.Scope, EnableIPv4: o.EnableIPv4, EnableIPv6: o.EnableIPv6, Internal: o.Internal,
		Attachable: o.Attachable, Ingress: o.Ingress, ConfigOnly: o.ConfigOnly, Options: texts(o.DriverOptions),
	}
	o.spec.ConfigFrom.Network = orZero(o.ConfigFrom)
	if orZero(o.ConfigOnly) {
		o.spec.Driver = "null"
	}
	if o.IPAMDriver != "" || o.IPAMDriverOptions != nil || len(o.IPAMConfig) > 0 {
		o.spec.IPAM = docker.IPAM{Driver: cmp.Or(o.IPAMDriver, "default"), Options: texts(o.IPAMDriverOptions)}
	}
	for _, pool := range o.IPAMConfig {
		if _, err := netip.ParsePrefix(pool.Subnet); err != nil {
			return fmt.Errorf("ipam_config: the subnet %q is not a valid CIDR, such as 10.1.0.0/24", pool.Subnet)
		}
		o.spec.IPAM.Config = append(o.spec.IPAM.Config, docker.Pool{
			Subnet: pool.Subnet, IPRange: pool.IPRange, Gateway: pool.Gateway, AuxiliaryAddresses: texts(pool.AuxAddresses),
		})
	}
	o.spec.Labels, err = labels(o.Labels)
	return err
}

// compare returns how a network differs from the options that the task gives.
func (o *networkOptions) compare(have docker.NetworkSpec) (differences converge.Differences) {
	for _, row := range []struct {
		option     string
		given      bool
		have, want any
	}{
		{"driver", o.spec.Driver != "", have.Driver, o.spec.Driver},
		{"internal", o.Internal != nil, orZero(have.Internal), orZero(o.Internal)},
		{"enable_ipv4", o.EnableIPv4 != nil, orZero(have.EnableIPv4), orZero(o.EnableIPv4)},
		{"enable_ipv6", o.EnableIPv6 != nil, orZero(have.EnableIPv6), orZero(o.EnableIPv6)},
		{"ipam_driver", o.IPAMDriver != "", have.IPAM.Driver, o.IPAMDriver},
		{"scope", o.Scope != "", have.Scope, o.Scope},
		{"attachable", o.Attachable != nil, orZero(have.Attachable), orZero(o.Attachable)},
		{"ingress", o.Ingress != nil, orZero(have.Ingress), orZero(o.Ingress)},
		{"config_only", o.ConfigOnly != nil, orZero(have.ConfigOnly), orZero(o.ConfigOnly)},
		{"config_from", o.ConfigFrom != nil, have.ConfigFrom.Network, orZero(o.ConfigFrom)},
	} {
		if row.given && row.have != row.want {
			differences.Add(row.option, row.have, row.want)
		}
	}
	addMissing(&differences, "driver_options", have.Options, o.spec.Options)
	addMissing(&differences, "labels", have.Labels, o.spec.Labels)
	addMissing(&differences, "ipam_driver_options", have.IPAM.Options, o.spec.IPAM.Options)
	addMissing(&differences, "ipam_config", poolEntries(have.IPAM.Config), poolEntries(o.spec.IPAM.Config))
	return differences
}

func poolEntries(pools []docker.Pool) entries {
	result := entries{}
	for _, pool := range pools {
		subnet := normalAddress(pool.Subnet)
		result[subnet] = "subnet"
		parts := entries{"(iprange)": pool.IPRange, "(gateway)": pool.Gateway}
		maps.Copy(parts, pool.AuxiliaryAddresses)
		for name, address := range parts {
			if address != "" {
				result[subnet+" "+name] = normalAddress(address)
			}
		}
	}
	return result
}
