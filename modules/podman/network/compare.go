package network

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
)

// differences compares the task with the network that exists.
// Under the peer's name, leaving out an option is a change only where the peer sees it too.
func (t *task) differences() (found converge.Differences, err error) {
	have, lenient := observed(t.network), t.Call.AsPeer
	want, err := t.wanted()
	if err == nil {
		err = dropDefaultIsolation(t.Client, have.options, want.options)
	}
	if err != nil {
		return nil, err
	}
	compare := func(name string, matters bool, before, after any) {
		if matters && fmt.Sprint(before) != fmt.Sprint(after) {
			found.Add(name, before, after)
		}
	}
	compare("driver", !lenient || t.Driver != "" || t.Macvlan != "", have.driver, want.driver)
	compare("interface_name", want.device != "", have.device, want.device)
	compare("ipam_driver", want.ipam != "", have.ipam, want.ipam)
	compare("internal", true, have.internal, want.internal)
	// Podman itself turns DNS off for other drivers, without addresses, on its default bridge, and under CNI without its plugin.
	dnsFollowsTask := have.driver == "bridge" && have.ipam != "none" && have.device != "podman0" && !strings.HasPrefix(have.device, "cni-")
	compare("disable_dns", want.disableDNS || (dnsFollowsTask && (!lenient || t.DisableDNS != nil)), have.disableDNS, want.disableDNS)
	wantsIPv6 := want.ipv6 || slices.ContainsFunc(want.subnets, func(s subnet) bool { return s.prefix.Addr().Is6() })
	compare("ipv6", len(have.subnets) > 0 && (!lenient || t.IPv6 != nil), have.ipv6, wantsIPv6)
	compare("dns", true, have.dns, want.dns)
	compare("route", true, slices.Sorted(slices.Values(have.routes)), slices.Sorted(slices.Values(want.routes)))
	before, after := t.comparableSubnets(have, want)
	compare("subnet", len(want.subnets) > 0, before, after)
	options := maps.Clone(have.options)
	maps.DeleteFunc(options, func(key, _ string) bool {
		_, wanted := want.options[key]
		return lenient && !wanted && key != "mtu" && key != "vlan"
	})
	compare("opt", true, options, want.options)
	return found, nil
}

// comparableSubnets lists both sides' subnets without what Podman filled in by itself.
func (t *task) comparableSubnets(have, want settings) (before, after []string) {
	lenient := t.Call.AsPeer
	for _, existing := range have.subnets {
		sameFamily := func(s subnet) bool { return s.prefix.Addr().Is6() == existing.prefix.Addr().Is6() }
		if (want.ipv6 || lenient) && !slices.ContainsFunc(want.subnets, sameFamily) {
			continue
		}
		if i := slices.IndexFunc(want.subnets, func(s subnet) bool { return s.prefix == existing.prefix }); i >= 0 {
			if want.subnets[i].gateway == "" && (lenient || existing.gateway == existing.prefix.Addr().Next().String()) {
				existing.gateway = ""
			}
			if want.subnets[i].leases == "" && lenient && t.NetConfig == nil {
				existing.leases = ""
			}
		}
		before = append(before, existing.String())
	}
	for _, wanted := range want.subnets {
		after = append(after, wanted.String())
	}
	slices.Sort(before)
	slices.Sort(after)
	return before, after
}

// dropDefaultIsolation removes `isolate` from both sets of options where it only says what this Podman does without it.
// Podman 6 isolates networks unless told not to, and older versions do not. The version is asked for only if it decides.
func dropDefaultIsolation(client *podman.Client, have, want map[string]string) error {
	before, after := have["isolate"], want["isolate"]
	if before == after || before != "" && after != "" || before == "true" || after == "true" {
		return nil
	}
	isolates, err := client.AtLeast(6, 0)
	usual := "false"
	if isolates {
		usual = "strict"
	}
	if cmp.Or(before, after) == usual {
		delete(have, "isolate")
		delete(want, "isolate")
	}
	return err
}
