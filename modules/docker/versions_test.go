package docker

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/module"
	"gopack/internal/moduletest"
)

// standIn is a daemon of an API version that no lab has. It answers the paths that it is given, with or
// without their version, and refuses every change, which it records.
type standIn struct {
	*moduletest.Task
	changes []gjson.Result
}

func newStandIn(t *testing.T, version string, answers map[string]string) *standIn {
	s := new(standIn)
	s.Task = moduletest.OnDocker(t, Container, version, func(w http.ResponseWriter, r *http.Request) {
		answer, known := answers[r.URL.Path]
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			s.changes = append(s.changes, gjson.ParseBytes(body))
			w.WriteHeader(http.StatusBadRequest)
		} else if !known && r.URL.Path != "/containers/json" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	})
	return s
}

func (s *standIn) run(m *module.Module, options string) moduletest.Result {
	return moduletest.New(s.Host, m).Run("{name: web, " + options + "}")
}

const runningOn152 = `{"Id": "1", "Name": "/web", "Image": "i", "State": {"Running": true, "Status": "running"}, "Config": {},
	"HostConfig": {"NetworkMode": "bridge", "Dns": ["10.0.0.1", "2001:db8::1"]},
	"NetworkSettings": {"Networks": {
		"another": {"MacAddress": "02:00:00:00:00:02"},
		"bridge": {"MacAddress": "02:00:00:00:00:0a", "IPAddress": "172.17.0.2"}}}}`

func TestValuesAsAPI152ShowsThem(t *testing.T) {
	s := newStandIn(t, "1.52", map[string]string{"/containers/web/json": runningOn152})
	for options, changed := range map[string]bool{
		`mac_address: "02-00-00-00-00-0A"`:                                               false,
		`mac_address: "02:00:00:00:00:02"`:                                               true,
		`dns_servers: [10.0.0.1, "2001:DB8:0::1"]`:                                       false,
		`dns_servers: [10.0.0.1, "2001:db8::2"]`:                                         true,
		`dns_servers: ["2001:DB8:0::1"], comparisons: {dns_servers: allow_more_present}`: false,
		`dns_servers: ["2001:db8::2"], comparisons: {dns_servers: allow_more_present}`:   true,
	} {
		if result := checkWeb(s.Task, options); result.Changed() != changed {
			t.Errorf("%s: got %v", options, result.Get("actions"))
		}
	}
	for _, m := range []*module.Module{Container, ContainerInfo} {
		if got := s.run(m, "").Get("container.NetworkSettings.IPAddress").Str; got != "172.17.0.2" {
			t.Errorf("%s: got the address %q", m.Name, got)
		}
	}
}

func TestTheMACAddressOfAStoppedContainerOnAPI152(t *testing.T) {
	const stopped = `{"Id": "1", "Name": "/web", "Image": "i", "State": {"Status": "exited"}, "Config": {%s},
		"NetworkSettings": {%s "Networks": {"bridge": {}}}}`
	answers := map[string]string{"/containers/web/json": fmt.Sprintf(stopped, "", "")}
	const task = `state: stopped, mac_address: "02:00:00:00:00:0`
	result := checkWeb(newStandIn(t, "1.52", answers).Task, task+`1"`)
	if result.Changed() || !strings.Contains(result.Get("warnings").Raw, "does not show the MAC address") {
		t.Errorf("with no older API: got %v", result)
	}
	answers["/v1.51/containers/1/json"] = fmt.Sprintf(stopped, `"MacAddress": "02:00:00:00:00:01"`, `"IPAddress": "",`)
	for end, changed := range map[string]bool{`1"`: false, `2"`: true} {
		if result := checkWeb(newStandIn(t, "1.52", answers).Task, task+end); result.Changed() != changed {
			t.Errorf("%s: got %v", task+end, result)
		}
	}
}

func TestAMACAddressGoesWhereTheAPIWantsIt(t *testing.T) {
	const onEndpoint = "NetworkingConfig.EndpointsConfig.bridge.MacAddress"
	for version, paths := range map[string][2]string{"1.43": {"MacAddress", onEndpoint}, "1.52": {onEndpoint, "MacAddress"}} {
		s := newStandIn(t, version, map[string]string{"/images/app/json": `{"Id": "i"}`})
		result := s.run(Container, `image: app, mac_address: "02:00:00:00:00:01"`)
		if len(s.changes) != 1 || s.changes[0].Get(paths[0]).Str != "02:00:00:00:00:01" || s.changes[0].Get(paths[1]).Exists() {
			t.Errorf("API %s: got %v after sending %v", version, result, s.changes)
		}
	}
}

func TestTheNewerKindsOfMount(t *testing.T) {
	for mount, want := range map[string]string{
		"type: image, source: app, subpath: a": `"ImageOptions":{"Subpath":"a"}`,
		"subpath: a":                           `"VolumeOptions":{"Subpath":"a"}`,
		"type: tmpfs, tmpfs_options: [{exec: null}, {uid: '1'}]": `"TmpfsOptions":{"Options":[["exec"],["uid","1"]]}`,
	} {
		s := newStandIn(t, "1.52", map[string]string{"/images/app/json": `{"Id": "i"}`})
		if result := s.run(Container, "image: app, mounts: [{target: /m, "+mount+"}]"); len(s.changes) != 1 || !strings.Contains(s.changes[0].Raw, want) {
			t.Errorf("%s: got %v after sending %v", mount, result, s.changes)
		}
	}
}

func TestOnlyAMACAddressThatFollowsADynamicAddressIsDropped(t *testing.T) {
	for endpoint, want := range map[string]string{
		`"MacAddress": "02:42:ac:11:00:02"`:                                              "",
		`"MacAddress": "02:42:ac:11:00:09"`:                                              "02:42:ac:11:00:09",
		`"MacAddress": "02:42:ac:11:00:02", "IPAMConfig": {"IPv4Address": "172.17.0.2"}`: "02:42:ac:11:00:02",
	} {
		var container docker.Container
		err := json.Unmarshal([]byte(`{"NetworkSettings": {"Networks": {"n": {"IPAddress": "172.17.0.2", `+endpoint+`}}}}`), &container)
		if got := container.Endpoints()["n"].MacAddress; err != nil || got != want {
			t.Errorf("%s: got %v", endpoint, got)
		}
	}
}

func TestAnOptionThatIsTooNewNamesItsVersion(t *testing.T) {
	s := newStandIn(t, "1.40", map[string]string{"/networks/n": `{"Name": "n"}`, "/images/app/json": `{"Id": "i"}`})
	for options, version := range map[string]string{
		"platform: linux/arm64":                 "1.41",
		"cgroupns_mode: host":                   "1.41",
		"mounts: [{target: /m, type: cluster}]": "1.42",
		"mounts: [{target: /m, type: bind, source: /, create_mountpoint: 1}]": "1.42",
		"healthcheck: {test: ls, start_interval: 1s}":                         "1.44",
		`networks: [{name: "n", mac_address: "02:00:00:00:00:0a"}]`:           "1.44",
		"mounts: [{target: /m, subpath: a}]":                                  "1.45",
		"mounts: [{target: /m, type: tmpfs, tmpfs_options: [{exec: null}]}]":  "1.46",
		"mounts: [{target: /m, type: image, source: app}]":                    "1.48",
		`networks: [{name: "n", gw_priority: 1}]`:                             "1.48",
	} {
		result := s.run(Container, "image: app, "+options)
		if !strings.Contains(result.Get("msg").Str, "needs Docker API "+version) || len(s.changes) > 0 {
			t.Errorf("%s: got %v after sending %v", options, result, s.changes)
		}
	}
}
