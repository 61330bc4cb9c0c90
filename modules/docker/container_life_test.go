package docker

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gopack/internal/host"
)

func web(options string) string { return "{name: web, image: app, debug: true, " + options + "}" }

// leaveFromRelease01 writes the file that release 0.1 kept during a replacement.
func (d *fakeDaemon) leaveFromRelease01(kind, name, content string) string {
	key := host.Key{Scope: "docker " + kind + " " + d.Getenv("DOCKER_HOST"), Name: name}
	return d.Write("/run/gopack/container-"+key.Digest()+".json", content)
}

func TestTheLifeOfAContainer(t *testing.T) {
	d := newFakeDaemon(t)
	for _, row := range []struct{ options, action, state string }{
		{"state: present", "set up web", `{"Status":"created"}`},
		{"", "start web", `{"Running":true,"Status":"running"}`},
		{"paused: true", "pause or resume web", `{"Paused":true,"Running":true,"Status":"running"}`},
		{"container_default_behavior: compatibility", "pause or resume web", `{"Paused":false,"Running":true,"Status":"running"}`},
		{"restart_policy: always", "update web", `{"Paused":false,"Running":true,"Status":"running"}`},
		{"state: stopped, force_kill: true", "stop web", `{"ExitCode":0,"Status":"exited"}`},
		{"user: me, paused: true", "replace web", `{"Paused":true,"Running":true,"Status":"running"}`},
		{"state: absent", "remove the container web", ""},
	} {
		result := d.container.Changes(web(row.options))
		expectStrings(t, result.Strings("actions"), row.action)
		d.expect("containers", "web", "State", row.state)
		if got := result.Get("container.State").Raw; got != row.state || result.Get("ansible_facts.docker_container.State").Raw != got {
			t.Errorf("%s: got %s", row.options, result.Raw)
		}
	}
}

func TestATaskWithNothingToDoOnlyReads(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes(web(""))
	d.requests = nil
	d.container.Unchanged(web(""))
	expectStrings(t, d.requests, "GET /containers/web/json", "GET /containers/web.gopack-old/json", "GET /images/app/json", "GET /containers/web/json")
}

func TestEachKindOfOptionSettlesAndIsSeen(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes("{name: side, image: app}")
	d.Write("/web.env", "A=file\nB=file\n")
	for _, row := range []struct{ options, path, want string }{
		{`command: sh -c "a b"`, "Config.Cmd", `["sh","-c","a b"]`},
		{`entrypoint: [a b], command_handling: compatibility`, "Config.Entrypoint", `["a","b"]`},
		{`env: {A: own}, env_file: $ROOT/web.env`, "Config.Env", `["A=own","B=file","PATH=/bin"]`},
		{`labels: {a: 1}`, "Config.Labels", `{"a":"1"}`},
		{`ports: ["8080:80"], exposed_ports: [53/udp]`, "Config.ExposedPorts", `{"53/udp":{},"80/tcp":{}}`},
		{`ports: ["8080:80"], default_host_ip: "[::1]"`, "HostConfig.PortBindings.80/tcp.0.HostIp", "::1"},
		{`volumes: ["./data:/d", /cache]`, "HostConfig.Binds.0", d.Root + "/data:/d:rw"},
		{`mounts: [{target: /m, type: tmpfs, tmpfs_size: 1K, tmpfs_mode: "700"}]`, "HostConfig.Mounts.0.TmpfsOptions", `{"Mode":448,"SizeBytes":1024}`},
		{`mounts: [{target: /m, source: v, labels: {a: true}}]`, "HostConfig.Mounts.0.VolumeOptions", `{"Labels":{"a":"true"}}`},
		{`entrypoint: []`, "Config.Entrypoint", `[""]`},
		{`tmpfs: ["/run:size=1m"]`, "HostConfig.Tmpfs", `{"/run":"size=1m"}`},
		{`devices: ["/dev/a:r"]`, "HostConfig.Devices.0.CgroupPermissions", "r"},
		{`device_requests: [{count: -1, capabilities: [[gpu]]}]`, "HostConfig.DeviceRequests.0.Capabilities", `[["gpu"]]`},
		{`ulimits: ["nofile:5"]`, "HostConfig.Ulimits", `[{"Hard":5,"Name":"nofile","Soft":5}]`},
		{`etc_hosts: {a: 10.0.0.1}`, "HostConfig.ExtraHosts", `["a:10.0.0.1"]`},
		{`pid_mode: "container:side"`, "HostConfig.PidMode", "container:" + d.show("containers", "side", "Id")},
		{`security_opts: ["no-new-privileges:true"], capabilities: [net_admin]`, "HostConfig.CapAdd", `["net_admin"]`},
		{`healthcheck: {test: healthy, interval: 1m30s}`, "Config.Healthcheck.Interval", "90000000000"},
	} {
		d.container.Changes(web(`comparisons: {"*": strict}, ` + row.options))
		d.expect("containers", "web", row.path, row.want)
	}
	if result := d.container.Unchanged(web("memory: 1G")); !strings.Contains(result.Get("warnings").Raw, "memory has no effect") {
		t.Errorf("a limit that the kernel lacks: got %s", result.Raw)
	}
}

func TestTheOldContainerRunsUntilTheNewOneIsMade(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes(web("hostname: kept, env: {A: old}"))
	d.changes()
	// With no image, the task is a change to the container as it is.
	d.container.Changes("{name: web, env: {A: new}}")
	expectStrings(t, d.changes(), "POST /containers/web/rename", "POST /containers/create",
		"POST /containers/web.gopack-old/stop", "POST /containers/web/start", "DELETE /containers/web.gopack-old")
	d.expect("containers", "web", "[Config.Hostname,Config.Env.0]", `["kept","A=new"]`)
}

func TestAFailedReplacementBringsTheOldContainerBack(t *testing.T) {
	d := newFakeDaemon(t)
	id := d.container.Changes(web("")).Get("container.Id").Str
	for options, cause := range map[string]string{
		"command: fail": "exited with status 3. Its output:\nits output",
		"state: healthy, healthcheck: {test: unhealthy}":                         "ended with status 1: ill",
		"state: healthy, healthcheck: {test: starting}, healthy_wait_timeout: 2": "not healthy after 2s",
	} {
		result := d.container.Fails(web(options), "cannot replace web", cause, "The old container is back as it was")
		if result.Changed() || result.Get("container.Id").Str != id || len(d.objects["containers"]) != 1 {
			t.Errorf("%s: got %s", options, result.Raw)
		}
		d.container.Unchanged(web(""))
	}
}

func TestAContainerThatRemovesItselfIsMadeAgain(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes(web("auto_remove: true, env: {A: old}"))
	d.images["app"] = "sha256:2"
	if result := d.container.Fails(web("auto_remove: true, command: fail"), "status 3 and removed itself", "made again"); !result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	d.expect("containers", "web", "[Image,Config.Env.0,State.Running]", `["sha256:1","A=old",true]`)
}

func TestTheNextRunRecoversAReplacement(t *testing.T) {
	for request, finishes := range map[string]bool{
		"POST /containers/create": false, "POST /containers/web/start": false, "DELETE /containers/web.gopack-old": true,
	} {
		d := newFakeDaemon(t)
		id := d.container.Changes(web("user: old")).Get("container.Id").Str
		d.failFrom(request)
		d.container.Fails(web("user: new"), "the daemon is down")
		d.refuse = nil
		expectStrings(t, d.container.Changes(web("")).Strings("actions"), "recovered web")
		if replaced := d.show("containers", "web", "Id") != id; replaced != finishes || len(d.objects["containers"]) != 1 {
			t.Errorf("%s: got %v", request, d.objects["containers"])
		}
	}
}

func TestAReplacementOfRelease01IsUndone(t *testing.T) {
	d := newFakeDaemon(t)
	id := d.container.Changes(web("state: present")).Get("container.Id").Str
	d.find("containers", id)["Name"] = "/web.gopack-old"
	path := d.leaveFromRelease01("container", "web", `{"ID": "`+id+`", "Name": "web", "Running": true}`)
	d.container.Changes(web("state: present"))
	d.expect("containers", "web", "[Id,State.Running]", `["`+id+`",true]`)
	if _, err := os.Stat(path); err == nil {
		t.Error("the old file is still there")
	}
}

func TestPulling(t *testing.T) {
	d := newFakeDaemon(t)
	const task = "{name: web, image: far, debug: true, "
	d.container.Fails(task+"pull: never}", "pull is never")
	d.container.Fails(task+"}", "cannot pull the image far: manifest unknown")
	d.registry["far"] = "sha256:2"
	expectStrings(t, d.container.Changes(task+"}").Strings("actions"), "pull the image far", "set up web")
	d.container.Unchanged(task + "pull: true}")
	d.registry["far"] = "sha256:3"
	d.container.Unchanged(task + "}")
	if d.container.Check(task+"pull: always}").Changed() || !d.container.Check(task+"pull: always, pull_check_mode_behavior: always}").Changed() {
		t.Error("check mode does not follow pull_check_mode_behavior")
	}
	expectStrings(t, d.container.Run(task+"pull: always}").Strings("actions"), "pull the image far", "replace web")
	d.expect("containers", "web", "Image", "sha256:3")
	d.container.Fails(task+"platform: arm64}", "is not built for arm64")
}

func TestRunningAttached(t *testing.T) {
	d := newFakeDaemon(t)
	for command, want := range map[string]string{"job": `[true,0,"its output"]`, "fail": `[true,3,"its output",true]`} {
		result := d.container.Run(web("detach: false, cleanup: true, command: " + command))
		if got := result.Get("[changed,status,container.Output,failed]").Raw; got != want || len(d.objects["containers"]) > 0 {
			t.Errorf("%s: got %s", command, result.Raw)
		}
	}
}

func TestAContainerThatIsLeftAloneStillHasToBeHealthy(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes(web("healthcheck: {test: unhealthy}"))
	if d.container.Fails(web("state: healthy"), "is unhealthy").Changed() {
		t.Error("waiting counts as a change")
	}
	if !d.container.Fails(web("state: healthy, restart: true"), "cannot restart web", "is unhealthy").Changed() {
		t.Error("the restart does not count as a change")
	}
}

func TestNetworksChangeInPlaceOrNotAtAll(t *testing.T) {
	d := newFakeDaemon(t)
	d.network.Changes("name: one")
	d.network.Changes("name: two")
	const first, second = "{name: one, ipv4_address: 10.0.0.1}", "{name: one, ipv4_address: 10.0.0.2}"
	id := d.container.Changes(web("networks_cli_compatible: false, comparisons: {networks: strict}, networks: [" + first + "]")).Get("container.Id").Str
	const onlyFirst = `{"one":{"IPAMConfig":{"IPv4Address":"10.0.0.1"}}}`
	d.expect("containers", "web", "NetworkSettings.Networks", onlyFirst)

	const change = "networks_cli_compatible: false, state: stopped, networks: [" + second + ", {name: two, aliases: [db]}]"
	refusing := func(refused string) {
		d.refuse = func(request string, _ gjson.Result) string { return map[string]string{refused: "refused"}[request] }
	}
	refusing("POST /networks/two/connect")
	if d.container.Fails(web(change), "cannot connect web to two: refused").Changed() {
		t.Error("a change that was undone is reported")
	}
	d.expect("containers", "web", "NetworkSettings.Networks", onlyFirst)

	// A later failure does not take the networks back.
	refusing("POST /containers/web/stop")
	expectStrings(t, d.container.Fails(web(change), "cannot stop web").Strings("actions"), "reconnect web to one", "connect web to two")
	d.refuse = nil
	result := d.container.Changes(web("networks_cli_compatible: false, comparisons: {networks: strict}, networks: [" + second + "]"))
	expectStrings(t, result.Strings("actions"), "disconnect web from two")
	d.expect("containers", "web", "Id", id)
}

func TestBadInputIsNamedBeforeAnyChange(t *testing.T) {
	d := newFakeDaemon(t)
	for options, cause := range map[string]string{
		"pull: often": "value of pull must be one of",
		"timeout: 0":  "timeout must be 1 or more",
		"comparisons: {user: allow_more_present}": "user is one value",
		"comparisons: {state: strict}":            "state is not an option that describes",
		"env: {A: 1}":                             "the value of A is not text",
		"labels: {a: 1.10}":                       "put it in quotes",
		"memory: lots":                            `memory: "lots" is not a size`,
		`volumes: ["a:b:c"]`:                      "is not SOURCE:PATH",
		"mounts: [{target: /m, tmpfs_size: 1M}]":  "tmpfs_size is for a mount of type tmpfs",
		"healthcheck: {test: [ls]}":               "must begin with CMD",
		"healthcheck: {test: ls, timeout: soon}":  `timeout: "soon" is not a time`,
		"networks: [{name: lost}]":                "there is no network lost",
		`ipc_mode: "container:lost"`:              "there is no container lost",
	} {
		d.container.Fails(web(options), cause)
	}
	d.container.Fails("{name: web}", "no image to create it from")
	d.container.Fails(`{name: web, image: ""}`, "cannot name an image")
	expectStrings(t, d.changes())
}
