package network

import (
	"slices"
	"strings"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
)

func TestAnOptionNamesTheVersionThatItNeeds(t *testing.T) {
	for _, row := range []struct{ task, name, older, needs string }{
		{"dns: [10.0.0.1]", "dns", "4.3.1", "4.4"},
		{"subnet: 10.0.0.0/24, ip_range: 10.0.0.2-10.0.0.9", "ip_range", "4.5.1", "4.6"},
		{"opt: {vrf: blue}", "opt.vrf", "4.7.2", "4.8"},
		{"route: ['10.0.0.0/8,blackhole']", "route", "5.8.2", "6.0"},
	} {
		task := "{name: n, " + row.task + "}"
		if result := newPodman(t, row.older).Fails(task, "`"+row.name+"`", "needs Podman "+row.needs+" or later, but this host has "+row.older); result.Changed() {
			t.Error(result.Raw)
		}
		if result := newPodman(t, row.needs+".0").Check(task); !result.Changed() {
			t.Error(result.Raw)
		}
	}
}

// The networks are written as the source of Podman 6 marshals them.
func TestNetworksOnPodman6(t *testing.T) {
	const (
		open      = `"options": {"isolate": "false"}`
		strict    = `"options": {"isolate": "strict"}`
		plain     = `"options": {}`
		blackhole = `"routes": [{"destination": "10.0.0.0/8", "route_type": "blackhole"}]`
		unicast   = `"routes": [{"destination": "10.0.0.0/8", "gateway": "10.1.0.1", "metric": 5, "route_type": "unicast"}]`
	)
	for _, row := range []struct {
		version, has, task string
		// A change always asks for the version, to know how the old network could be made again.
		changed, asksVersion bool
	}{
		{"6.0.0", plain, "opt: {isolate: false}", true, true},
		{"6.0.0", open, "", true, true},
		{"6.0.0", open, "opt: {isolate: false}", false, false},
		{"6.0.0", strict, "", false, true},
		{"6.0.0", plain, "", false, false},
		{"5.8.2", plain, "opt: {isolate: false}", false, true},
		{"5.8.2", open, "", false, true},
		{"5.8.2", strict, "", true, true},
		{"6.0.0", blackhole, "route: ['10.0.0.0/8,Blackhole']", false, false},
		{"6.0.0", blackhole, "route: ['10.0.0.0/8,prohibit']", true, true},
		{"6.0.0", unicast, "route: ['10.0.0.0/8,10.1.0.1,5']", false, false},
	} {
		p := newPodman(t, row.version)
		p.network = `{"name": "n", "driver": "bridge", "dns_enabled": true, ` + row.has + "}"
		result := p.Check("{name: n, " + row.task + "}")
		asked := slices.ContainsFunc(p.Host.History(), func(run host.Run) bool { return run.Argv[1] == "--version" })
		if result.Failed() || result.Changed() != row.changed || asked != row.asksVersion {
			t.Errorf("%+v: %s", row, result.Raw)
		}
	}
}

func TestTheCommand(t *testing.T) {
	for task, want := range map[string]string{
		"macvlan: eth0": "--driver macvlan --opt parent=eth0",
		"opt: {isolate: false, no_default_route: '1'}":        "--opt isolate=false --opt no_default_route=true",
		"internal: true, ipv6: false, opt: {bridge_name: br}": "--internal=True --ipv6=False --opt com.docker.network.bridge.name=br",
		"net_config: [{subnet: 'fd00::/64', gateway: 'fd00::1'}, {subnet: 10.0.0.0/24, gateway: 10.0.0.1, ip_range: 10.0.0.0/25}]": "--subnet 10.0.0.0/24 " +
			"--gateway 10.0.0.1 --ip-range 10.0.0.0/25 --subnet fd00::/64 --gateway fd00::1",
	} {
		if got := newPodman(t, "6.0.0").Check("{name: n, " + task + "}").Get("podman_actions.0").Str; got != "podman network create n "+want {
			t.Errorf("%s: %s", task, got)
		}
	}
}

// This is what Podman 4.3 says after `network create --subnet 10.90.0.0/24 --ip-range 10.90.0.0/25 n`.
const ranged = `{"name": "n", "id": "7f24e0fb94b3", "driver": "bridge", "network_interface": "podman1",
	"subnets": [{"subnet": "10.90.0.0/24", "gateway": "10.90.0.1", "lease_range": {"start_ip": "10.90.0.1", "end_ip": "10.90.0.127"}}],
	"ipv6_enabled": false, "internal": false, "dns_enabled": true, "ipam_options": {"driver": "host-local"}}`

func TestWhatDiffers(t *testing.T) {
	for _, row := range []struct{ task, ours, peers string }{
		{"", "", ""},
		{"subnet: 10.90.0.9/24, ip_range: 10.90.0.0/25", "", ""},
		{"subnet: 10.90.0.0/24, ip_range: 10.90.0.1-10.90.0.127, gateway: 10.90.0.1", "", ""},
		{"subnet: 10.90.0.0/24", "subnet", ""},
		{"net_config: [{subnet: 10.90.0.0/24, gateway: 10.90.0.1}]", "subnet", "subnet"},
		{"driver: macvlan, interface_name: eth0, ipam_driver: dhcp", "driver interface_name ipam_driver", "driver interface_name ipam_driver"},
		{"internal: true, disable_dns: true, ipv6: true", "internal disable_dns ipv6", "internal disable_dns ipv6"},
		{"dns: ['1.1.1.1,8.8.8.8'], opt: {driver_mtu: '1400'}", "dns opt", "dns opt"},
	} {
		for name, want := range map[string]string{Module.Name: row.ours, Module.Peers[0]: row.peers} {
			p := newPodman(t, "5.8.2")
			p.Name, p.network = name, ranged
			result := p.Check("{name: n, " + row.task + "}")
			if got := strings.Join(result.Strings("diff.after.@keys"), " "); result.Failed() || result.Changed() != (want != "") || want != "" && got != want {
				t.Errorf("%s {%s}: %s", name, row.task, result.Raw)
			}
		}
	}
}

func TestTheCommandThatBringsANetworkBack(t *testing.T) {
	network, err := podman.Decode[podman.Network]([]byte(ranged))
	if err != nil {
		t.Fatal(err)
	}
	const want = "network create n --driver bridge --internal=false --disable-dns=false --interface-name podman1 " +
		"--ipam-driver host-local --subnet 10.90.0.0/24 --gateway 10.90.0.1 --ip-range 10.90.0.0/25"
	if got := strings.Join(observed(network).restoreArgs("n", true), " "); got != want {
		t.Error(got)
	}
}

func TestBadSettingsStartNoProgram(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Fails("{name: n, subnet: 10.0.0.0}", "CIDR")
	p.Fails("{name: n, subnet: 10.0.0.0/24, gateway: 10.1.0.1}", "not an address in the subnet")
	p.Fails("{name: n, subnet: 10.0.0.0/24, ip_range: some}", "FIRST-LAST")
	p.Fails("{name: -n}", "dash")
	p.Fails("{name: n, quadlet_state: started}", "state: quadlet")
	if history := p.Host.History(); len(history) > 0 {
		t.Error(history)
	}
}
