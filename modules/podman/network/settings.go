package network

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"strconv"
	"strings"

	"gopack/internal/engine/podman"
)

// settings is a network as a task wants it or as Podman has it, in one spelling.
// In a wanted one, an empty device or ipam and an empty list of subnets accept whatever Podman chose.
type settings struct {
	driver, device, ipam       string
	internal, ipv6, disableDNS bool
	subnets                    []subnet
	dns, routes                []string
	options                    map[string]string
}

type subnet struct {
	prefix netip.Prefix
	// leases is FIRST-LAST, or empty.
	gateway, leases string
}

func (s subnet) String() string {
	return strings.Join(strings.Fields(s.prefix.String()+" "+s.gateway+" "+s.leases), ", ")
}

func (t *task) wanted() (n settings, err error) {
	isTrue := func(on *bool) bool { return on != nil && *on }
	n = settings{
		driver: cmp.Or(t.Driver, "bridge"), ipam: t.IPAMDriver,
		internal: isTrue(t.Internal), ipv6: isTrue(t.IPv6), disableDNS: isTrue(t.DisableDNS),
	}
	if t.Macvlan != "" {
		n.driver = "macvlan"
	}
	options := map[string]string{}
	for _, pair := range t.opt {
		key, text, _ := strings.Cut(pair, "=")
		options[key] = text
	}
	n.device = cmp.Or(options["parent"], options["com.docker.network.bridge.name"], t.Macvlan, t.InterfaceName)
	n.options = canonicalOptions(options)
	for _, servers := range t.DNS {
		for server := range strings.SplitSeq(servers, ",") {
			n.dns = append(n.dns, canonicalAddress(server))
		}
	}
	for _, route := range t.Route {
		n.routes = append(n.routes, canonicalRoute(strings.Split(route, ",")))
	}
	n.subnets, err = t.parseSubnets()
	return n, err
}

func (o *options) parseSubnets() (subnets []subnet, err error) {
	for _, given := range o.subnets() {
		parsed, err := given.parse()
		if err != nil {
			return nil, err
		}
		subnets = append(subnets, parsed)
	}
	return subnets, nil
}

func (s subnetOptions) parse() (subnet, error) {
	prefix, err := netip.ParsePrefix(s.Subnet)
	if err != nil {
		return subnet{}, fmt.Errorf("subnet %q is not in CIDR form, such as 10.90.0.0/24", s.Subnet)
	}
	parsed := subnet{prefix: prefix.Masked(), gateway: canonicalAddress(s.Gateway)}
	if gateway, err := netip.ParseAddr(parsed.gateway); parsed.gateway != "" && (err != nil || !prefix.Contains(gateway)) {
		return parsed, fmt.Errorf("gateway %q is not an address in the subnet %s", parsed.gateway, prefix)
	}
	text := s.IPRange
	if first, last, isPair := strings.Cut(text, "-"); isPair {
		parsed.leases = canonicalAddress(first) + "-" + canonicalAddress(last)
	} else if text != "" {
		leases, err := netip.ParsePrefix(text)
		if err != nil {
			return parsed, fmt.Errorf("ip_range %q is neither in CIDR form nor FIRST-LAST", text)
		}
		first := leases.Masked().Addr()
		if !leases.IsSingleIP() {
			first = first.Next()
		}
		parsed.leases = first.String() + "-" + lastAddressOf(leases).String()
	}
	return parsed, nil
}

func lastAddressOf(prefix netip.Prefix) netip.Addr {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

func observed(network *podman.Network) settings {
	n := settings{
		driver: network.Driver, device: network.Interface, ipam: network.IPAM.Driver,
		internal: network.Internal, ipv6: network.IPv6, disableDNS: !network.DNSEnabled,
		dns: network.DNSServers, options: canonicalOptions(network.Options),
	}
	for _, route := range network.Routes {
		fields := []string{route.Destination, route.Gateway}
		if route.Type != "" && route.Type != "unicast" {
			// Such a route, `blackhole` for example, has its type in place of a gateway.
			fields[1] = route.Type
		}
		if route.Metric != nil {
			fields = append(fields, fmt.Sprint(*route.Metric))
		}
		n.routes = append(n.routes, canonicalRoute(fields))
	}
	for _, s := range network.Subnets {
		n.subnets = append(n.subnets, subnet{prefix: s.Subnet, gateway: s.Gateway, leases: strings.Trim(s.Leases.First+"-"+s.Leases.Last, "-")})
	}
	return n
}

// canonicalOption spells a switch as `true` or `false`, the only forms that every Podman takes.
func canonicalOption(key, text string) string {
	if truth, err := strconv.ParseBool(text); err == nil && (key == "isolate" || key == "no_default_route") {
		return strconv.FormatBool(truth)
	}
	return text
}

// canonicalOptions spells options as Podman stores them. It leaves out those that name the device or only say a default.
func canonicalOptions(given map[string]string) map[string]string {
	options := map[string]string{}
	for key, text := range given {
		options[key] = canonicalOption(key, text)
	}
	if mtu, found := options["com.docker.network.driver.mtu"]; found {
		options["mtu"] = mtu
	}
	maps.DeleteFunc(options, func(key, text string) bool {
		return key == "parent" || strings.HasPrefix(key, "com.docker.network.") || (text == "false" && key != "isolate") ||
			(text == "0" && (key == "mtu" || key == "vlan"))
	})
	return options
}

func canonicalAddress(text string) string {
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
		fields[i] = canonicalAddress(strings.ToLower(field))
	}
	return strings.Join(fields, ",")
}
