package podman

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"gopack/internal/option"
	"gopack/internal/replace"
	"gopack/internal/value"
)

// networkSettings is a network as a task wants it or as Podman has it, in one spelling.
// In a wanted one, an empty device or ipam and an empty list of subnets accept whatever Podman chose.
type networkSettings struct {
	driver, device, ipam       string
	internal, ipv6, disableDNS bool
	subnets                    []networkSubnet
	dns, routes                []string
	options                    map[string]string
	// given reports whether the task set an option.
	given func(string) bool
}

type networkSubnet struct {
	prefix netip.Prefix
	// leases is FIRST-LAST, or empty.
	gateway, leases string
}

func (s networkSubnet) String() string {
	return strings.Join(strings.Fields(s.prefix.String()+" "+s.gateway+" "+s.leases), ", ")
}

// networkOptArgs spells `opt` as Podman's KEY=VALUE options.
func networkOptArgs(args option.Args) (pairs []string) {
	for _, row := range networkDriverOptions {
		if v := args.Sub("opt").Value(row.Name); v != nil {
			pairs = append(pairs, networkOptName(row.Name)+"="+value.Str(v))
		}
	}
	return pairs
}

// subnetArgs returns the task's subnets. Podman pairs ranges with subnets by position, so those with a range go first.
func subnetArgs(args option.Args) []option.Args {
	if args.String("subnet") != "" {
		return []option.Args{args}
	}
	subnets := args.Subs("net_config")
	slices.SortStableFunc(subnets, func(a, b option.Args) int {
		return min(len(b.String("ip_range")), 1) - min(len(a.String("ip_range")), 1)
	})
	return subnets
}

func networkCreateArgs(args option.Args) []string {
	argv := []string{"network", "create", args.String("name")}
	add := func(from option.Args, names ...string) {
		for _, name := range names {
			flag := "--" + strings.ReplaceAll(name, "_", "-")
			switch v := from.Value(name).(type) {
			case bool:
				argv = append(argv, flag+"="+value.Str(v))
			case string:
				if v != "" {
					argv = append(argv, flag, v)
				}
			case []any:
				argv = append(argv, eachWithFlag(flag, from.Strings(name)...)...)
			}
		}
	}
	if parent := args.String("macvlan"); parent != "" {
		// Podman 6 has no --macvlan, and every version takes this form.
		argv = append(argv, "--driver", "macvlan", "--opt", "parent="+parent)
	} else {
		add(args, "driver")
	}
	add(args, "interface_name", "ipam_driver", "internal", "ipv6", "disable_dns", "dns", "route")
	for _, subnet := range subnetArgs(args) {
		add(subnet, "subnet", "gateway", "ip_range")
	}
	for _, pair := range networkOptArgs(args) {
		key, text, _ := strings.Cut(pair, "=")
		argv = append(argv, "--opt", key+"="+canonicalNetworkOption(key, text))
	}
	return argv
}

// canonicalNetworkOption spells a switch as `true` or `false`, the only forms that every Podman takes.
func canonicalNetworkOption(key, text string) string {
	if truth, err := strconv.ParseBool(text); err == nil && (key == "isolate" || key == "no_default_route") {
		return strconv.FormatBool(truth)
	}
	return text
}

func wantedNetwork(args option.Args) (networkSettings, error) {
	n := networkSettings{
		driver: cmp.Or(args.String("driver"), "bridge"), ipam: args.String("ipam_driver"),
		internal: args.Bool("internal"), ipv6: args.Bool("ipv6"), disableDNS: args.Bool("disable_dns"),
		options: map[string]string{}, given: args.Given,
	}
	if args.String("macvlan") != "" {
		n.driver = "macvlan"
	}
	for _, pair := range networkOptArgs(args) {
		key, text, _ := strings.Cut(pair, "=")
		n.options[key] = text
	}
	n.device = cmp.Or(n.options["parent"], n.options["com.docker.network.bridge.name"], args.String("macvlan"), args.String("interface_name"))
	n.options = canonicalNetworkOptions(n.options)
	for _, servers := range args.Strings("dns") {
		for server := range strings.SplitSeq(servers, ",") {
			n.dns = append(n.dns, canonicalNetworkAddress(server))
		}
	}
	for _, route := range args.Strings("route") {
		n.routes = append(n.routes, canonicalRoute(strings.Split(route, ",")))
	}
	for _, item := range subnetArgs(args) {
		subnet, err := wantedSubnet(item)
		if err != nil {
			return n, err
		}
		n.subnets = append(n.subnets, subnet)
	}
	return n, nil
}

func wantedSubnet(args option.Args) (networkSubnet, error) {
	prefix, err := netip.ParsePrefix(args.String("subnet"))
	if err != nil {
		return networkSubnet{}, fmt.Errorf("subnet %q is not in CIDR form, such as 10.90.0.0/24", args.String("subnet"))
	}
	subnet := networkSubnet{prefix: prefix.Masked(), gateway: canonicalNetworkAddress(args.String("gateway"))}
	if gateway, err := netip.ParseAddr(subnet.gateway); subnet.gateway != "" && (err != nil || !prefix.Contains(gateway)) {
		return subnet, fmt.Errorf("gateway %q is not an address in the subnet %s", subnet.gateway, prefix)
	}
	text := args.String("ip_range")
	if first, last, isPair := strings.Cut(text, "-"); isPair {
		subnet.leases = canonicalNetworkAddress(first) + "-" + canonicalNetworkAddress(last)
	} else if text != "" {
		leases, err := netip.ParsePrefix(text)
		if err != nil {
			return subnet, fmt.Errorf("ip_range %q is neither in CIDR form nor FIRST-LAST", text)
		}
		first := leases.Masked().Addr()
		if !leases.IsSingleIP() {
			first = first.Next()
		}
		subnet.leases = first.String() + "-" + lastAddressOf(leases).String()
	}
	return subnet, nil
}

func lastAddressOf(prefix netip.Prefix) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

func observedNetwork(found gjson.Result) networkSettings {
	n := networkSettings{
		driver: found.Get("driver").Str, device: found.Get("network_interface").Str, ipam: found.Get("ipam_options.driver").Str,
		internal: found.Get("internal").Bool(), ipv6: found.Get("ipv6_enabled").Bool(), disableDNS: !found.Get("dns_enabled").Bool(),
		dns: textsOfArray(found.Get("network_dns_servers")), options: canonicalNetworkOptions(textsOfObject(found.Get("options"))),
	}
	for _, route := range found.Get("routes").Array() {
		fields := "[destination,gateway,metric]"
		if kind := route.Get("route_type").Str; kind != "" && kind != "unicast" {
			// Such a route, `blackhole` for example, has its type in place of a gateway.
			fields = "[destination,route_type,metric]"
		}
		n.routes = append(n.routes, canonicalRoute(textsOfArray(route.Get(fields))))
	}
	for _, item := range found.Get("subnets").Array() {
		prefix, _ := netip.ParsePrefix(item.Get("subnet").Str)
		leases := strings.Join(textsOfArray(item.Get("[lease_range.start_ip,lease_range.end_ip]")), "-")
		n.subnets = append(n.subnets, networkSubnet{prefix: prefix, gateway: item.Get("gateway").Str, leases: leases})
	}
	return n
}

// canonicalNetworkOptions spells options as Podman stores them, less those that name the device or say a default.
func canonicalNetworkOptions(options map[string]string) map[string]string {
	if mtu, found := options["com.docker.network.driver.mtu"]; found {
		options["mtu"] = mtu
	}
	for key, text := range options {
		options[key] = canonicalNetworkOption(key, text)
	}
	maps.DeleteFunc(options, func(key, text string) bool {
		return key == "parent" || strings.HasPrefix(key, "com.docker.network.") || (text == "false" && key != "isolate") ||
			(text == "0" && (key == "mtu" || key == "vlan"))
	})
	return options
}

// dropDefaultIsolation removes `isolate` from both sets of options where it only says what this Podman does without it.
// Podman 6 isolates networks unless told not to, and older versions do not. The version is asked for only if it decides.
func dropDefaultIsolation(podman *engine, have, want map[string]string) error {
	before, after := have["isolate"], want["isolate"]
	if before == after || before != "" && after != "" || before == "true" || after == "true" {
		return nil
	}
	isolates, err := podman.atLeast(6, 0)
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

func canonicalNetworkAddress(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String()
	}
	return text
}

func canonicalRoute(fields []string) string {
	for i, field := range fields {
		fields[i] = canonicalNetworkAddress(strings.ToLower(field))
	}
	return strings.Join(fields, ",")
}

// differences compares a wanted network with the one that exists. With lenient, as under the peer's name,
// leaving out an option is a change only where the peer sees it too.
func (n networkSettings) differences(have networkSettings, lenient bool) (found replace.Differences) {
	compare := func(name string, matters bool, before, after any) {
		if matters && fmt.Sprint(before) != fmt.Sprint(after) {
			found.Add(name, before, after)
		}
	}
	compare("driver", !lenient || n.given("driver") || n.given("macvlan"), have.driver, n.driver)
	compare("interface_name", n.device != "", have.device, n.device)
	compare("ipam_driver", n.ipam != "", have.ipam, n.ipam)
	compare("internal", true, have.internal, n.internal)
	// Podman itself turns DNS off for other drivers, without addresses, on its default bridge, and under CNI without its plugin.
	dnsIsOurs := have.driver == "bridge" && have.ipam != "none" && have.device != "podman0" && !strings.HasPrefix(have.device, "cni-")
	compare("disable_dns", n.disableDNS || (dnsIsOurs && (!lenient || n.given("disable_dns"))), have.disableDNS, n.disableDNS)
	wantsIPv6 := n.ipv6 || slices.ContainsFunc(n.subnets, func(s networkSubnet) bool { return s.prefix.Addr().Is6() })
	compare("ipv6", len(have.subnets) > 0 && (!lenient || n.given("ipv6")), have.ipv6, wantsIPv6)
	compare("dns", true, have.dns, n.dns)
	compare("route", true, slices.Sorted(slices.Values(have.routes)), slices.Sorted(slices.Values(n.routes)))
	before, after := n.comparableSubnets(have.subnets, lenient)
	compare("subnet", len(n.subnets) > 0, before, after)
	options := maps.Clone(have.options)
	maps.DeleteFunc(options, func(key, _ string) bool {
		_, wanted := n.options[key]
		return lenient && !wanted && key != "mtu" && key != "vlan"
	})
	compare("opt", true, options, n.options)
	return found
}

// comparableSubnets lists both sides' subnets without what Podman filled in by itself.
func (n networkSettings) comparableSubnets(have []networkSubnet, lenient bool) (before, after []string) {
	for _, subnet := range have {
		sameFamily := func(s networkSubnet) bool { return s.prefix.Addr().Is6() == subnet.prefix.Addr().Is6() }
		if (n.ipv6 || lenient) && !slices.ContainsFunc(n.subnets, sameFamily) {
			continue
		}
		if i := slices.IndexFunc(n.subnets, func(s networkSubnet) bool { return s.prefix == subnet.prefix }); i >= 0 {
			if n.subnets[i].gateway == "" && (lenient || subnet.gateway == subnet.prefix.Addr().Next().String()) {
				subnet.gateway = ""
			}
			if n.subnets[i].leases == "" && lenient && !n.given("net_config") {
				subnet.leases = ""
			}
		}
		before = append(before, subnet.String())
	}
	for _, subnet := range n.subnets {
		after = append(after, subnet.String())
	}
	slices.Sort(before)
	slices.Sort(after)
	return before, after
}

// restoreArgs is the command that makes an observed network again.
func (n networkSettings) restoreArgs(name string, canNameBridge bool) []string {
	argv := []string{"network", "create", name, "--driver", n.driver,
		"--internal=" + strconv.FormatBool(n.internal), "--disable-dns=" + strconv.FormatBool(n.disableDNS)}
	switch {
	case n.device != "" && canNameBridge:
		argv = append(argv, "--interface-name", n.device)
	case n.device != "" && n.driver != "bridge":
		argv = append(argv, "--opt", "parent="+n.device)
	}
	if n.ipam != "" {
		argv = append(argv, "--ipam-driver", n.ipam)
	}
	for _, subnet := range n.subnets {
		argv = append(argv, "--subnet", subnet.prefix.String())
		if subnet.gateway != "" {
			argv = append(argv, "--gateway", subnet.gateway)
		}
		if subnet.leases != "" {
			argv = append(argv, "--ip-range", subnet.rangeArgument())
		}
	}
	return slices.Concat(argv, eachWithFlag("--dns", n.dns...), eachWithFlag("--route", n.routes...),
		eachWithFlag("--opt", sortedPairs(n.options)...))
}

// rangeArgument spells the leases as a CIDR where it can, for Podman 4.3 takes nothing else.
func (s networkSubnet) rangeArgument() string {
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

func networkOptName(name string) string {
	dockerNames := map[string]string{"bridge_name": "com.docker.network.bridge.name", "driver_mtu": "com.docker.network.driver.mtu"}
	return cmp.Or(dockerNames[name], name)
}
