package docker

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/replace"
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
	Options: withDaemonOptions(option.Table{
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
	Plan: planNetwork,
}

// networkValues pairs the options that hold one value with their place in a request, and in inspect.
var networkValues = [][2]string{
	{"driver", "Driver"}, {"internal", "Internal"}, {"enable_ipv4", "EnableIPv4"}, {"enable_ipv6", "EnableIPv6"},
	{"ipam_driver", "IPAM.Driver"}, {"scope", "Scope"}, {"attachable", "Attachable"}, {"ingress", "Ingress"},
	{"config_only", "ConfigOnly"}, {"config_from", "ConfigFrom.Network"},
}

type networkTask struct {
	*daemon
	name    string
	request object
	slot    *replace.Slot
}

func planNetwork(call *module.Call) (*module.Plan, error) {
	task := &networkTask{name: call.Args.String("name")}
	if strings.TrimSpace(task.name) != task.name || task.name == "" || strings.ContainsFunc(task.name, unicode.IsControl) {
		// Docker would take a line break, and then never find the network by its name.
		err := fmt.Errorf("%q cannot name a network: it is empty, holds a control character, or begins or ends with a space", task.name)
		return planBadName(call, err, "/networks", "#.Name", task.name)
	}
	var err error
	if task.request, err = networkRequest(call.Args); err != nil {
		return nil, err
	}
	if task.daemon, err = connect(call); err != nil {
		return nil, err
	}
	if call.Args.Has("enable_ipv4") {
		if err := task.needsAPI("1.47", "enable_ipv4"); err != nil {
			return nil, err
		}
	}
	found, err := task.inspectNetwork(task.name)
	if err != nil {
		return nil, err
	}
	if found.Exists() {
		// The task may have given its ID.
		task.name, task.request["Name"] = nameOf(found), nameOf(found)
	}
	report := func() error { _, err := task.observe(); return err }
	return task.plan(&subject{
		kind: "network", name: task.name, decide: task.decide, report: report,
		prepare: task.recover, needed: replace.Interrupted(task.scope("network"), task.name),
	})
}

func networkRequest(args option.Args) (object, error) {
	wantedLabels, err := labels(args.Dict("labels"))
	if err != nil {
		return nil, err
	}
	request := object{"Name": args.String("name"), "CheckDuplicate": true, "Labels": wantedLabels, "Options": texts(args.Dict("driver_options"))}
	for _, pair := range networkValues {
		if args.Has(pair[0]) {
			put(request, pair[1], args.Value(pair[0]))
		}
	}
	if args.Bool("config_only") {
		request["Driver"] = "null"
	}
	if args.Has("ipam_driver_options") {
		put(request, "IPAM.Options", texts(args.Dict("ipam_driver_options")))
	}
	var pools []object
	for _, pool := range args.Subs("ipam_config") {
		if _, err := netip.ParsePrefix(pool.String("subnet")); err != nil {
			return nil, fmt.Errorf("ipam_config: the subnet %q is not a valid CIDR, such as 10.1.0.0/24", pool.String("subnet"))
		}
		pools = append(pools, object{
			"Subnet": pool.String("subnet"), "IPRange": pool.String("iprange"), "Gateway": pool.String("gateway"),
			"AuxiliaryAddresses": texts(pool.Dict("aux_addresses")),
		})
	}
	if pools != nil {
		put(request, "IPAM.Config", pools)
	}
	if _, hasIPAM := request["IPAM"]; hasIPAM && !args.Has("ipam_driver") {
		put(request, "IPAM.Driver", "default")
	}
	return request, nil
}

func (t *networkTask) observe() (gjson.Result, error) {
	found, err := t.inspectNetwork(t.name)
	if t.call.Args.String("state") == "present" {
		t.call.Result["network"] = verbatim(found)
	}
	return found, err
}

func (t *networkTask) decide() (*work, error) {
	found, err := t.observe()
	if err != nil {
		return nil, err
	}
	todo, wanted := &work{}, t.call.Args.String("state") == "present"
	if found.Exists() != wanted {
		todo.differences.Add("exists", found.Exists(), wanted)
	} else if wanted {
		todo.differences = t.compare(found)
	}
	doomed := found.Exists() && (len(todo.differences) > 0 || t.call.Args.Bool("force"))
	if doomed && slices.Contains([]string{"bridge", "host", "none"}, nameOf(found)) {
		return nil, fmt.Errorf("%s is one of Docker's own networks, and cannot be removed or changed", nameOf(found))
	}
	switch {
	case doomed && !wanted:
		todo.add("remove the network "+t.name, t.remove)
	case doomed:
		if err := t.warnOfLostMACs(); err != nil {
			return nil, err
		}
		todo.add("replace the network "+t.name, func() error { return t.replace(found) })
	case wanted && !found.Exists():
		todo.add("create the network "+t.name, func() error { return t.create(t.request, nil) })
	}
	if !wanted {
		return todo, nil
	}
	return todo, t.decideMembers(todo, found)
}

func (t *networkTask) compare(found gjson.Result) (differences replace.Differences) {
	request := asJSON(t.request)
	for _, pair := range networkValues {
		if have, want := found.Get(pair[1]), request.Get(pair[1]); t.call.Args.Has(pair[0]) && plain(have) != plain(want) {
			differences.Add(pair[0], have.Value(), want.Value())
		}
	}
	for _, pair := range [][2]string{{"driver_options", "Options"}, {"labels", "Labels"}, {"ipam_driver_options", "IPAM.Options"}} {
		if have, want := mapping(found.Get(pair[1])), mapping(request.Get(pair[1])); !want.within(have) {
			differences.Add(pair[0], have.shown(), want.shown())
		}
	}
	have, want := found.Get("IPAM.Config"), request.Get("IPAM.Config")
	if !poolEntries(want).within(poolEntries(have)) {
		differences.Add("ipam_config", poolEntries(have).shown(), poolEntries(want).shown())
	}
	return differences
}

func poolEntries(pools gjson.Result) entries {
	result := entries{}
	for _, pool := range pools.Array() {
		subnet := plainAddress(pool.Get("Subnet").Str)
		result[subnet] = "subnet"
		parts := mapping(pool.Get("AuxiliaryAddresses"))
		parts["(iprange)"], parts["(gateway)"] = pool.Get("IPRange").Str, pool.Get("Gateway").Str
		for name, address := range parts {
			if address != "" {
				result[subnet+" "+name] = plainAddress(address)
			}
		}
	}
	return result
}

func (t *networkTask) decideMembers(todo *work, found gjson.Result) error {
	listed := map[string]bool{}
	for _, name := range t.call.Args.Strings("connected") {
		container, err := t.inspectContainer(name)
		if err != nil {
			return err
		}
		if !container.Exists() {
			t.call.Warn("There is no container %s to connect to %s.", name, t.name)
			continue
		}
		_, joined := endpointsOf(container)[t.name]
		if !listed[idOf(container)] && !joined {
			todo.differences.Add("connected."+name, false, true)
			todo.add("connect "+name+" to "+t.name, func() error { return t.join(t.name, idOf(container), object{}) })
		}
		listed[idOf(container)] = true
	}
	if len(t.call.Args.List("connected")) == 0 || t.call.Args.Bool("appends") {
		return nil
	}
	running := found.Get("Containers").Map()
	for _, id := range slices.Sorted(maps.Keys(running)) {
		// A swarm lists its load balancer here too.
		if name := nameOf(running[id]); !listed[id] && !strings.Contains(id, "-") {
			todo.differences.Add("connected."+name, true, false)
			todo.add("disconnect "+name+" from "+t.name, func() error { return t.leave(t.name, id) })
		}
	}
	return nil
}

func (t *networkTask) create(request object, members map[string]object) error {
	if _, err := t.post("/networks/create", request); err != nil {
		return err
	}
	return t.joinAll(members)
}

// joinAll connects those of the members that still exist and are not connected.
func (t *networkTask) joinAll(members map[string]object) error {
	// Fixed addresses go first, before the daemon hands them to others.
	names := slices.Sorted(maps.Keys(members))
	slices.SortStableFunc(names, func(a, b string) int {
		return len(plain(asJSON(members[b]["IPAMConfig"]))) - len(plain(asJSON(members[a]["IPAMConfig"])))
	})
	var failures error
	for _, name := range names {
		container, err := t.inspectContainer(name)
		if _, joined := endpointsOf(container)[t.name]; container.Exists() && !joined {
			err = t.join(t.name, name, members[name])
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot connect %s: %w", name, err))
		}
	}
	return failures
}
