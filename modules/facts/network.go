package facts

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// address is one address of an interface, as the kernel lists it.
type address struct {
	index int
	netip.Prefix
	// label is the interface's name or an alias such as eth0:1. IPv6 has none.
	label, broadcast, scope string
	secondary               bool
}

// route is where the kernel would send a packet.
type route struct {
	index           int
	source, gateway string
}

// networkState is what the kernel reports over netlink.
type networkState struct {
	addresses          []address
	default4, default6 route
	// local holds the destinations that the host delivers to itself.
	local []netip.Prefix
}

func networkFacts(g *gatherer) facts {
	state, err := readNetwork()
	if err != nil {
		g.warn("The network's addresses are missing from the facts: %v", err)
	}
	return g.describeNetwork(state)
}

func (g *gatherer) describeNetwork(state networkState) facts {
	interfaces, names := map[string]facts{}, map[int]string{}
	var running sync.WaitGroup
	for _, name := range g.list("/sys/class/net") {
		if index := g.read("/sys/class/net/" + name + "/ifindex"); index != "" {
			link := g.link(name)
			interfaces[name], names[int(number(index))] = link, name
			running.Go(func() { maps.Copy(link, g.offloads(name)) })
		}
	}
	running.Wait()

	default4, default6 := state.default4.describe(names), state.default6.describe(names)
	all4, all6 := []string{}, []string{}
	for _, a := range state.addresses {
		link, text := interfaces[names[a.index]], a.Addr().String()
		if link == nil {
			continue
		}
		entry, defaultRoute, all := a.describe(), default6, &all6
		if a.Addr().Is4() {
			defaultRoute, all = default4, &all4
			addIPv4(interfaces, names[a.index], a)
		} else {
			addTo(link, "ipv6", entry)
		}
		if !a.Addr().IsLoopback() {
			*all = append(*all, text)
		}
		if defaultRoute["address"] == text {
			maps.Copy(defaultRoute, entry)
			defaultRoute["macaddress"] = g.read("/sys/class/net/" + names[a.index] + "/address")
			defaultRoute["mtu"], defaultRoute["type"] = link["mtu"], link["type"]
			if a.Addr().Is4() {
				defaultRoute["alias"] = a.label
			}
		}
	}

	found, listed := facts{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(interfaces)) {
		key := strings.ReplaceAll(name, ":", "_")
		found[key], listed = interfaces[name], append(listed, key)
	}
	found["interfaces"], found["locally_reachable_ips"] = listed, describeLocal(state.local)
	found["default_ipv4"], found["default_ipv6"] = default4, default6
	found["all_ipv4_addresses"], found["all_ipv6_addresses"] = all4, all6
	return found
}

// addIPv4 adds an address to its interface. An alias counts as an interface of its own.
func addIPv4(interfaces map[string]facts, device string, a address) {
	label := cmp.Or(a.label, device)
	if interfaces[label] == nil {
		interfaces[label] = facts{}
	}
	if owner := interfaces[label]; owner["ipv4"] == nil && !a.secondary {
		owner["ipv4"] = a.describe()
	} else {
		addTo(owner, "ipv4_secondaries", a.describe())
	}
	if a.secondary && label != device {
		addTo(interfaces[device], "ipv4_secondaries", a.describe())
	}
}

func addTo(link facts, key string, entry facts) {
	earlier, _ := link[key].([]facts)
	link[key] = append(earlier, entry)
}

func (a address) describe() facts {
	entry := facts{"address": a.Addr().String(), "prefix": strconv.Itoa(a.Bits())}
	if a.Addr().Is4() {
		entry["netmask"] = net.IP(net.CIDRMask(a.Bits(), 32)).String()
		entry["network"], entry["broadcast"] = a.Masked().Addr().String(), a.broadcast
	} else {
		entry["scope"] = a.scope
	}
	return entry
}

func (r route) describe(names map[int]string) facts {
	found := facts{"interface": names[r.index], "address": r.source, "gateway": r.gateway}
	maps.DeleteFunc(found, func(_ string, text any) bool { return text == "" })
	return found
}

func describeLocal(destinations []netip.Prefix) map[string][]string {
	local := map[string][]string{"ipv4": {}, "ipv6": {}}
	for _, destination := range destinations {
		version, text := "ipv6", destination.String()
		if destination.Addr().Is4() {
			version = "ipv4"
		}
		if destination.IsSingleIP() {
			text = destination.Addr().String()
		}
		if !slices.Contains(local[version], text) {
			local[version] = append(local[version], text)
		}
	}
	return local
}

// link describes an interface from sysfs.
func (g *gatherer) link(name string) facts {
	const promiscuous = 0x100
	dir := "/sys/class/net/" + name + "/"
	flags, _ := strconv.ParseInt(g.read(dir+"flags"), 0, 64)
	kinds := map[string]string{"1": "ether", "32": "infiniband", "512": "ppp", "772": "loopback", "65534": "tunnel"}
	link := facts{
		"device": name, "mtu": number(g.read(dir + "mtu")), "active": g.read(dir+"operstate") != "down",
		"type": cmp.Or(kinds[g.read(dir+"type")], "unknown"), "promisc": flags&promiscuous != 0,
	}
	if mac := g.read(dir + "address"); mac != "" && mac != "00:00:00:00:00:00" {
		link["macaddress"] = mac
	}
	if speed := g.read(dir + "speed"); speed != "" {
		link["speed"] = number(speed)
	}
	for key, path := range map[string]string{"module": "device/driver/module", "pciid": "device"} {
		if target := g.resolve(dir + path); target != "" {
			link[key] = filepath.Base(target)
		}
	}
	if g.exists(dir + "bridge") {
		link["type"], link["interfaces"] = "bridge", g.list(dir+"brif")
		link["id"], link["stp"] = g.read(dir+"bridge/bridge_id"), g.read(dir+"bridge/stp_state") == "1"
	}
	if g.exists(dir + "bonding") {
		link["type"], link["slaves"] = "bonding", strings.Fields(g.read(dir+"bonding/slaves"))
		for _, key := range []string{"mode", "miimon", "lacp_rate"} {
			link[key] = before(g.read(dir+"bonding/"+key), " ")
		}
		if primary := g.read(dir + "bonding/primary"); primary != "" {
			link["primary"], link["all_slaves_active"] = primary, g.read(dir+"bonding/all_slaves_active") == "1"
		}
	}
	if g.exists(dir + "bonding_slave") {
		link["perm_macaddress"] = g.read(dir + "bonding_slave/perm_hwaddr")
	}
	return link
}

// offloads returns an interface's features, if ethtool is installed.
func (g *gatherer) offloads(name string) facts {
	found := facts{}
	if output, ok := g.run("ethtool", "-k", name); ok {
		features := facts{}
		for _, line := range splitLines(output) {
			if feature, state := cut(line, ":"); state != "" {
				features[strings.ReplaceAll(feature, "-", "_")] = state
			}
		}
		found["features"] = features
	}
	if output, ok := g.run("ethtool", "-T", name); ok {
		for key, prefix := range map[string]string{"timestamping": "SOF_TIMESTAMPING_", "hw_timestamp_filters": "HWTSTAMP_FILTER_"} {
			names := []string{}
			for _, rest := range strings.Split(output, prefix)[1:] {
				names = append(names, strings.ToLower(before(rest, ")")))
			}
			found[key] = names
		}
		if _, clock := cut(output, "PTP Hardware Clock:"); strings.IndexAny(clock, "0123456789") == 0 {
			found["phc_index"] = number(clock)
		}
	}
	return found
}
