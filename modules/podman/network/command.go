package network

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

// driverPairs spells `opt` as Podman's KEY=VALUE options.
func driverPairs(opt option.Args) (pairs []string) {
	for _, row := range driverOptions {
		if v := opt.Value(row.Name); v != nil {
			name := driverOptionName(row.Name)
			pairs = append(pairs, name+"="+canonicalOption(name, value.Str(v)))
		}
	}
	return pairs
}

func driverOptionName(name string) string {
	dockerNames := map[string]string{"bridge_name": "com.docker.network.bridge.name", "driver_mtu": "com.docker.network.driver.mtu"}
	return cmp.Or(dockerNames[name], name)
}

// subnets returns the task's subnets. Podman pairs ranges with subnets by position, so those with a range go first.
func (o *options) subnets() []subnetOptions {
	if o.Subnet != "" {
		return []subnetOptions{o.subnetOptions}
	}
	return slices.SortedStableFunc(slices.Values(o.NetConfig), func(a, b subnetOptions) int {
		return min(len(b.IPRange), 1) - min(len(a.IPRange), 1)
	})
}

func (t *task) createArgs() []string {
	args := []string{"network", "create", t.Name}
	if t.Macvlan != "" {
		// Podman 6 has no --macvlan, and every version takes this form.
		args = append(args, "--driver", "macvlan", "--opt", "parent="+t.Macvlan)
	} else {
		args = append(args, common.TextFlag("--driver", t.Driver)...)
	}
	args = slices.Concat(args, common.TextFlag("--interface-name", t.InterfaceName), common.TextFlag("--ipam-driver", t.IPAMDriver),
		switchFlag("--internal", t.Internal), switchFlag("--ipv6", t.IPv6), switchFlag("--disable-dns", t.DisableDNS),
		common.EachWithFlag("--dns", t.DNS...), common.EachWithFlag("--route", t.Route...))
	for _, subnet := range t.subnets() {
		args = append(args, subnet.flags()...)
	}
	return append(args, common.EachWithFlag("--opt", t.opt...)...)
}

func switchFlag(flag string, on *bool) []string {
	if on == nil {
		return nil
	}
	return []string{flag + "=" + value.Str(*on)}
}

func (s subnetOptions) flags() []string {
	return slices.Concat(common.TextFlag("--subnet", s.Subnet), common.TextFlag("--gateway", s.Gateway), common.TextFlag("--ip-range", s.IPRange))
}

// restoreArgs is the command that makes an observed network again.
func (n settings) restoreArgs(name string, canNameBridge bool) []string {
	args := []string{"network", "create", name, "--driver", n.driver,
		"--internal=" + strconv.FormatBool(n.internal), "--disable-dns=" + strconv.FormatBool(n.disableDNS)}
	switch {
	case n.device != "" && canNameBridge:
		args = append(args, "--interface-name", n.device)
	case n.device != "" && n.driver != "bridge":
		args = append(args, "--opt", "parent="+n.device)
	}
	args = append(args, common.TextFlag("--ipam-driver", n.ipam)...)
	for _, s := range n.subnets {
		args = append(args, subnetOptions{s.prefix.String(), s.gateway, s.rangeArgument()}.flags()...)
	}
	return slices.Concat(args, common.EachWithFlag("--dns", n.dns...), common.EachWithFlag("--route", n.routes...),
		common.EachWithFlag("--opt", common.Pairs(n.options)...))
}

// rangeArgument spells the leases as a CIDR where it can, because Podman 4.3 takes nothing else.
func (s subnet) rangeArgument() string {
	text, last, _ := strings.Cut(s.leases, "-")
	first, _ := netip.ParseAddr(text)
	for bits := range first.BitLen() {
		prefix := netip.PrefixFrom(first, bits).Masked()
		if prefix.Addr().Next() == first && lastAddressOf(prefix).String() == last {
			return prefix.String()
		}
	}
	return s.leases
}
