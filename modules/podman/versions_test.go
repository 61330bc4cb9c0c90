package podman

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	thehost "gopack/internal/host"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/value"
	"gopack/modules/podman/grammar"
)

// checkOnScript runs a task in check mode on a scripted Podman, which knows no resource but the given network.
// It returns the result, and the command lines that the script was given.
func checkOnScript(t *testing.T, version, network string, m *module.Module, task string) (module.Result, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "podman")
	script := fmt.Sprintf(`#!/bin/sh
echo "$*" >>"$0.log"
case $1 in --version) echo podman version %s ;; network) echo '[%s]' ;; ps) ;; *) echo '[]' ;; esac
`, version, network)
	if err := os.WriteFile(path, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	given, err := value.FromYAML([]byte("{name: c, " + task + "}"))
	if err != nil {
		t.Fatal(err)
	}
	request := module.Request{Name: m.Name, Check: true, Arguments: given.(*value.Dict).Set("executable", path)}
	result, _ := module.Registry{m}.Run(thehost.Local(t.Context()), request)
	log, _ := os.ReadFile(path + ".log")
	return result, string(log)
}

func TestAnOptionNamesTheVersionThatItNeeds(t *testing.T) {
	for _, row := range []struct {
		module                   *module.Module
		task, name, older, needs string
	}{
		{Container, "image: i, retry: 2, group_entry: x", "retry", "4.9.3", "5.0"},
		{Container, "image: i, decryption_key: /key", "decryption_key", "4.3.1", "4.4"},
		{Container, "image: i, sdnotify: healthy", "sdnotify", "4.6.2", "4.7"},
		{Container, "image: i, network: [pasta]", "network", "4.3.1", "4.4"},
		{Container, "image: i, cmd_args: [--no-hostname]", "--no-hostname", "5.3.0-dev", "5.4"},
		{Pod, "restart_policy: always", "restart_policy", "4.5.0", "4.6"},
		{Network, "dns: [10.0.0.1]", "dns", "4.3.1", "4.4"},
		{Network, "subnet: 10.0.0.0/24, ip_range: 10.0.0.2-10.0.0.9", "ip_range", "4.5.1", "4.6"},
		{Network, "opt: {vrf: blue}", "opt.vrf", "4.7.2", "4.8"},
		{Network, "route: ['10.0.0.0/8,blackhole']", "route", "5.8.2", "6.0"},
		{Volume, "driver: image", "driver", "4.2.0", "4.3"},
		{Secret, "data: hunter2, labels: {a: b}", "labels", "4.2.0", "4.3"},
		{Image, "pull_extra_args: --policy=newer", "--policy", "5.5.2", "5.6"},
	} {
		result, _ := checkOnScript(t, row.older, "", row.module, row.task)
		message := fmt.Sprint(result["msg"])
		if !strings.HasPrefix(message, "`"+row.name+"`") || result["changed"] != false ||
			!strings.HasSuffix(message, "needs Podman "+row.needs+" or later, but this host has "+row.older) {
			t.Errorf("%s on %s: %v", row.task, row.older, result)
		}
		if result, _ = checkOnScript(t, row.needs+".0", "", row.module, row.task); result["changed"] != true {
			t.Errorf("%s on %s: %v", row.task, row.needs, result)
		}
	}
}

func TestWhatOnlyLooksNewIsAccepted(t *testing.T) {
	for _, task := range []string{"command: [app, --retry, '3']", "sdnotify: conmon", "restart_policy: always", "network: [pasta]"} {
		if result, _ := checkOnScript(t, "4.3.1", `{"name": "pasta"}`, Container, "image: i, "+task); result["changed"] != true {
			t.Errorf("%s: %v", task, result)
		}
	}
}

func TestFeaturesNameRealFlags(t *testing.T) {
	for pod, features := range map[bool][]feature{false: containerFeatures, true: podFeatures} {
		for _, f := range slices.Concat(workloadFeatures, features) {
			regexp.MustCompile(f.pattern)
			for flag := range strings.FieldsSeq(f.flags) {
				argv := []string{"podman", "run", "--" + flag + "=1", "image"}
				if pod {
					argv = []string{"podman", "pod", "create", "--" + flag + "=1"}
				}
				if command, err := grammar.Parse(argv); err != nil || command.Values[flag] == nil {
					t.Errorf("%v: the grammar has no such flag (%v)", argv, err)
				}
			}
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
		version, has, task   string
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
		network := `{"name": "c", "driver": "bridge", "dns_enabled": true, ` + row.has + "}"
		result, log := checkOnScript(t, row.version, network, Network, row.task)
		if result["failed"] != nil || result["changed"] != row.changed || strings.Contains(log, "--version") != row.asksVersion {
			t.Errorf("%+v: %v after %q", row, result, log)
		}
	}
	for task, want := range map[string]string{
		"macvlan: eth0": "create c --driver macvlan --opt parent=eth0\"",
		"opt: {isolate: false, no_default_route: '1'}": "create c --opt isolate=false --opt no_default_route=true\"",
	} {
		result, _ := checkOnScript(t, "6.0.0", "", Network, task)
		if commands, _ := json.Marshal(result["podman_actions"]); !strings.Contains(string(commands), want) {
			t.Errorf("%s: %s", task, commands)
		}
	}
}

func TestARangeLeftOutOfNetConfigIsAChangeUnderThePeersName(t *testing.T) {
	subnet := value.NewDict().Set("subnet", "10.0.0.0/24").Set("gateway", "10.0.0.1")
	wanted, err := wantedNetwork(callWith(t, Network, value.NewDict().Set("net_config", []any{subnet})).Args)
	if err != nil {
		t.Fatal(err)
	}
	have := observedNetwork(gjson.Parse(`{"subnets": [{"subnet": "10.0.0.0/24", "gateway": "10.0.0.1",
		"lease_range": {"start_ip": "10.0.0.2", "end_ip": "10.0.0.9"}}]}`))
	if got := wanted.differences(have, true).Options(); !slices.Equal(got, []string{"subnet"}) {
		t.Errorf("differs in %v", got)
	}
}
