package docker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
)

// membership is one item of `networks`.
type membership struct {
	name     string
	endpoint object
	// hostIP is the network's own default address for published ports.
	hostIP string
}

func (t *containerTask) readNetworks() error {
	for _, given := range t.args.Subs("networks") {
		name := given.String("name")
		network, err := t.inspectNetwork(name)
		if err != nil {
			return err
		}
		if network.Exists() {
			name = nameOf(network)
		} else if !t.call.Check {
			return fmt.Errorf("there is no network %s; make it with docker_network first", name)
		}
		for key, since := range map[string]string{"mac_address": "1.44", "gw_priority": "1.48"} {
			if err := t.needsAPI(since, "networks."+key); err != nil && given.Has(key) {
				return err
			}
		}
		endpoint, _ := prune(asJSON(object{
			"IPAMConfig": object{"IPv4Address": given.Value("ipv4_address"), "IPv6Address": given.Value("ipv6_address")},
			"Aliases":    given.Value("aliases"), "Links": given.Value("links"), "GwPriority": given.Value("gw_priority"),
			"MacAddress": plainMAC(given.String("mac_address")), "DriverOpts": texts(given.Dict("driver_opts")),
		})).(object)
		hostIP := network.Get("Options").Map()["com.docker.network.bridge.host_binding_ipv4"].Str
		t.networks = append(t.networks, membership{name, endpoint, hostIP})
	}
	return t.checkMACs()
}

func endpointEntries(endpoint gjson.Result) entries {
	result := entries{
		"ipv4_address": plainAddress(endpoint.Get("IPAMConfig.IPv4Address").Str),
		"ipv6_address": plainAddress(endpoint.Get("IPAMConfig.IPv6Address").Str),
		"mac_address":  endpoint.Get("MacAddress").Str,
		"gw_priority":  plain(endpoint.Get("GwPriority")),
	}
	for _, alias := range endpoint.Get("Aliases").Array() {
		result["aliases."+alias.Str] = alias.Str
	}
	for alias, name := range setOf(splitLink)(endpoint.Get("Links")) {
		result["links."+alias] = name
	}
	for key, item := range mapping(endpoint.Get("DriverOpts")) {
		result["driver_opts."+key] = item
	}
	maps.DeleteFunc(result, func(_, item string) bool { return item == "" })
	return result
}

// decideNetworks adds the steps that put a container on the task's networks.
// It reports whether those would lose a MAC address, so that it takes a new container.
func (t *containerTask) decideNetworks(todo *work, found gjson.Result) (needsNew bool) {
	id, joined, strict := idOf(found), endpointsOf(found), t.comparisons["networks"] == strictly
	for _, network := range t.networks {
		name, want := network.name, endpointEntries(asJSON(network.endpoint))
		old, isMember := joined[name]
		delete(joined, name)
		have := endpointEntries(found.Get("NetworkSettings.Networks").Map()[name])
		if mac := macOn(found, name); mac != "" {
			have["mac_address"] = mac
		}
		if isMember && want["mac_address"] != "" && hidesMAC(found, name) {
			t.warnOfHiddenMAC(name)
			delete(want, "mac_address")
		}
		asksForMAC := network.endpoint["MacAddress"] != nil
		if name == mainNetwork(found) {
			asksForMAC = asksForMAC || t.args.String("mac_address") != ""
			// Since API 1.44 the container's own MAC address would go with the old endpoint.
			network.endpoint = withMAC(network.endpoint, cmp.Or(plainMAC(t.args.String("mac_address")), found.Get("Config.MacAddress").Str))
		}
		if !isMember || !want.within(have) {
			needsNew = needsNew || asksForMAC && t.connectingDropsMAC()
		}
		switch {
		case !isMember:
			todo.differences.Add("networks."+name, nil, want)
			todo.add("connect "+t.name+" to "+name, func() error { return t.join(name, id, network.endpoint) })
		case !want.within(have):
			todo.differences.Add("networks."+name, have, want)
			todo.add("reconnect "+t.name+" to "+name, func() error { return t.rejoin(name, id, old, network.endpoint) })
		}
	}
	if strict && t.args.Has("networks") {
		for _, name := range slices.Sorted(maps.Keys(joined)) {
			todo.differences.Add("networks."+name, endpointEntries(asJSON(joined[name])), nil)
			todo.add("disconnect "+t.name+" from "+name, func() error { return t.leave(name, id) })
		}
	}
	return needsNew
}
