package network

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
)

const (
	first  = "{name: n, subnet: 10.0.0.0/24}"
	second = "{name: n, subnet: 10.0.0.0/16}"
	forced = "{name: n, subnet: 10.0.0.0/16, recreate: true}"
)

func inUse(t *testing.T) *fakePodman {
	p := newPodman(t, "4.3.1")
	p.Changes(first)
	p.members["c"] = "10.0.0.7"
	return p
}

func (p *fakePodman) expect(subnet string) {
	p.Host.T.Helper()
	if !strings.Contains(p.network, subnet) || !maps.Equal(p.members, map[string]string{"c": "10.0.0.7"}) {
		p.Host.T.Errorf("wanted %s with its container, got %s with %v", subnet, p.network, p.members)
	}
}

func (p *fakePodman) killAfter(verb, arguments string) {
	p.after = func(done string) {
		if done == verb {
			hosttest.Kill()
		}
	}
	p.Run(arguments)
	p.after = nil
}

func TestCreateReplaceAndRemove(t *testing.T) {
	p := newPodman(t, "5.8.2")
	if result := p.Changes(first); result.Get("network.name").Str != "n" || result.Get("actions.0").Str != "created n" {
		t.Error(result.Raw)
	}
	if result := p.Changes(second); result.Get("diff.after.subnet.0").Str != "10.0.0.0/16" || !strings.HasSuffix(p.created, "--label owner=me") {
		t.Error(result.Raw)
	}
	p.members["c"] = "10.0.0.7"
	p.Fails("{name: n, state: absent}", "being used")
	if result := p.Changes("{name: n, state: absent, force: true}"); result.Get("network").Raw != "{}" {
		t.Error(result.Raw)
	}
}

func TestMembersMoveOnlyOnRequest(t *testing.T) {
	p := inUse(t)
	p.Fails(second, "cut off the containers c", "recreate")
	want := []string{
		"podman network disconnect n c", "podman network rm n",
		"podman network create n --subnet 10.0.0.0/16 --label owner=me", "podman network connect n c --alias db --ip 10.0.0.7",
	}
	if got := p.Run(forced).Strings("podman_actions"); !slices.Equal(got, want) {
		t.Errorf("ran %q", got)
	}
	if p.Run("{name: n, subnet: 10.1.0.0/24, recreate: true}"); !maps.Equal(p.members, map[string]string{"c": ""}) {
		t.Errorf("an address outside the subnet was asked for: %v", p.members)
	}
}

func TestAFailedReplacementIsUndone(t *testing.T) {
	for verb, arguments := range map[string]string{"create": "{name: n, driver: nonesuch, recreate: true}", "rm": forced, "connect": forced} {
		p, failed := inUse(t), verb == "create"
		p.Host.Script("podman network "+verb, func(c host.Command) host.Output {
			if failed {
				return p.run(c)
			}
			failed = true
			return host.Output{Status: 125, Stderr: "refused"}
		})
		if result := p.Fails(arguments, "old settings"); result.Changed() || result.Get("network.subnets.0.subnet").Str != "10.0.0.0/24" {
			t.Errorf("%s: %s", verb, result.Raw)
		}
		p.expect("10.0.0.0/24")
		p.Unchanged(first)
	}
}

func TestAKilledReplacementIsFinished(t *testing.T) {
	for _, verb := range []string{"disconnect", "rm", "create", "connect"} {
		p := inUse(t)
		p.killAfter(verb, forced)
		p.Changes(second)
		p.expect("10.0.0.0/16")
	}
}

func TestAKilledReplacementThatCannotWorkIsUndone(t *testing.T) {
	p := inUse(t)
	p.killAfter("rm", "{name: n, driver: nonesuch, recreate: true}")
	p.Changes(first)
	p.expect("10.0.0.0/24")
}

func TestAContainerThatJoinedAfterAKillStays(t *testing.T) {
	p := inUse(t)
	p.killAfter("disconnect", forced)
	p.members["late"] = "10.0.0.9"
	if p.Changes(first); !maps.Equal(p.members, map[string]string{"c": "10.0.0.7", "late": "10.0.0.9"}) {
		t.Error(p.members)
	}
}

func TestANetworkThatCannotComeBackDoesNotBlockLaterTasks(t *testing.T) {
	p := inUse(t)
	p.Host.Fail("podman network create", 125, "subnet is already used")
	if result := p.Fails(forced, "the next run will try again"); !result.Changed() {
		t.Error(result.Raw)
	}
	if result := p.Changes("{name: n, state: absent}"); !strings.Contains(result.Get("warnings.0").Str, "whose containers were [c]") {
		t.Error(result.Raw)
	}
}

func TestWhatTheFirstReleaseLeft(t *testing.T) {
	leave := func(p *fakePodman) string {
		key := host.Key{Scope: "podman network", Name: "podman n"}
		return p.Host.Write("/run/gopack/container-"+key.Digest()+".note", `[{"Name":"c","Aliases":["db"],"Addresses":["10.0.0.7",""]}]`)
	}
	p := newPodman(t, "4.3.1")
	for range 2 {
		// The network is missing the first time, and exists the second time.
		clear(p.members)
		leave(p)
		p.Changes(second)
		p.expect("10.0.0.0/16")
	}
	clear(p.members)
	path := leave(p)
	p.Changes("{name: n, state: absent}")
	if _, err := os.Stat(path); err == nil {
		t.Error("the removal kept the list of containers")
	}
}

func TestAStoppedMemberKeepsTheAddressThatItsCommandFixes(t *testing.T) {
	for _, words := range []string{
		`"--network", "n", "--ip", "10.48.0.60", "--mac-address=02:00:00:00:00:01"`,
		`"--net=other:ip=10.48.0.9", "--network", "n:alias=db,ip=10.48.0.60,mac=02:00:00:00:00:01"`,
	} {
		p := newPodman(t, "5.8.2")
		p.Changes("{name: n, subnet: 10.48.0.0/24}")
		p.members["db"] = ""
		p.Host.Answer("podman container inspect", `{"Name": "db", "NetworkSettings": {"Networks": {"n": {}}}, "Config": {"CreateCommand": [`+words+`]}}`)
		result := p.Run("{name: n, subnet: 10.48.0.0/24, recreate: true}")
		if got := result.Get("podman_actions.3").Str; got != "podman network connect n db --mac-address 02:00:00:00:00:01 --ip 10.48.0.60" {
			t.Error(got)
		}
	}
}
