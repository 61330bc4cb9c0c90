package docker

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gopack/internal/host/memory"
	"gopack/internal/moduletest"
)

func TestTheOldContainerCannotRestartWhileTheNewOneIsTried(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes(web("restart_policy: always"))
	d.refuse = func(request string, _ gjson.Result) string {
		if old := d.find("containers", "web.gopack-old"); request == "POST /containers/web/start" && old != nil &&
			asJSON(old).Get("HostConfig.RestartPolicy.Name").Str != "no" {
			return "both could run"
		}
		return ""
	}
	d.container.Fails(web("restart_policy: always, command: fail"), "status 3", "is back")
	d.expect("containers", "web", "HostConfig.RestartPolicy.Name", "always")
}

func TestAContainerInTheOldOnesNetworkGetsItBack(t *testing.T) {
	d := newFakeDaemon(t)
	d.stampsStarts = true
	d.container.Changes(web(""))
	d.container.Changes("{name: side, image: app, network_mode: 'container:web'}")
	if result := d.container.Check(web("user: me")); !strings.Contains(result.Get("warnings.0").Str, "side lives in a namespace of web") {
		t.Error(result.Raw)
	}
	d.changes()
	d.container.Fails(web("command: fail"), "is back")
	changes := d.changes()
	expectStrings(t, changes[len(changes)-2:], "POST /containers/web/start", "POST /containers/side/restart")
}

func TestAStopThatTheDaemonMayStillBeAtIsAwaited(t *testing.T) {
	d := newFakeDaemon(t)
	d.container.Changes(web(""))
	d.failFrom("POST /containers/web.gopack-old/stop")
	d.container.Fails(web("user: me"), "the daemon is down")
	d.refuse, d.requests = nil, nil
	d.container.Run(web(""))
	if changes := d.changes(); !slices.Contains(changes, "POST /containers/web.gopack-old/stop") || changes[len(changes)-1] != "POST /containers/web/start" {
		t.Error(changes)
	}
}

func TestAnAnonymousVolumeIsKeptOrNamed(t *testing.T) {
	d, volume := newFakeDaemon(t), strings.Repeat("ab", 32)
	d.container.Changes(web(""))
	d.find("containers", "web")["Mounts"] = []object{{"Type": "volume", "Name": volume, "Destination": "/data"}}
	if result := d.container.Check(web("user: me")); !strings.Contains(result.Get("warnings.0").Str, "give /data a named volume") {
		t.Error(result.Raw)
	}
	if result := d.container.Changes("{name: web, user: me}"); result.Get("warnings").Exists() {
		t.Error(result.Raw)
	}
	d.expect("containers", "web", "HostConfig.Mounts", `[{"Source":"`+volume+`","Target":"/data","Type":"volume"}]`)
}

func TestAVolumeThatCannotBeMadeAgainGetsItsOldSettings(t *testing.T) {
	d := newFakeDaemon(t)
	d.volume.Changes("{name: v, labels: {v: old}}")
	d.refuse = func(_ string, body gjson.Result) string {
		return map[bool]string{true: "no room"}[body.Get("Name").Str == "v" && body.Get("Labels.v").Str == "new"]
	}
	if result := d.volume.Fails("{name: v, labels: {v: new}, recreate: always}", "no room", "without its data"); !result.Changed() {
		t.Error(result.Raw)
	}
	d.expect("volumes", "v", "Labels.v", "old")
}

func TestANegativeSettleTimeIsRefused(t *testing.T) {
	newFakeDaemon(t).container.Fails(web("settle_time: -1"), "must not be negative")
}

func TestAnEndlessAnswerIsRefused(t *testing.T) {
	defer func(usual memory.Limit) { memory.Answer = usual }(memory.Answer)
	memory.Answer.Bytes = 2 << 20
	blanks := []byte(strings.Repeat(" ", 1<<20))
	moduletest.OnDocker(t, Container, "1.41", func(w http.ResponseWriter, _ *http.Request) {
		for _, err := w.Write([]byte(`{"Name": "`)); err == nil; {
			_, err = w.Write(blanks)
		}
	}).Fails(web(""), "the Docker daemon's answer is larger than the limit")
}
