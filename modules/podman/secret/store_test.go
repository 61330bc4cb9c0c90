package secret

import (
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
)

func TestAStoreThatPodmanCutShortIsPutBack(t *testing.T) {
	for _, killed := range []bool{false, true} {
		p := newPodman(t, "4.3.1")
		const whole = `{"other": "b3RoZXI="}`
		p.Host.Write(dataPath, whole)
		p.Host.Script("podman secret create", func(host.Command) host.Output {
			if p.Host.Write(dataPath, whole[:9]); killed {
				hosttest.Kill()
			}
			return host.Output{Status: 125, Stderr: "no space left on device"}
		})
		if result := p.Run("{name: s, data: hunter1}"); killed {
			p.Run("{name: s, state: absent}")
		} else if !result.Failed() || result.Changed() {
			t.Error(result.Raw)
		}
		if got := p.Host.Read(dataPath); got != whole {
			t.Errorf("killed is %v, and the store holds %s", killed, got)
		}
	}
}

func TestNewDataNameTheContainersThatHaveTheOld(t *testing.T) {
	p := newPodman(t, "4.3.1")
	p.Changes("{name: s, data: hunter1}")
	p.Host.Answer("podman ps", "1 2 3")
	p.Host.Answer("podman container inspect", `[{"Name": "file", "Config": {"Secrets": [{"Name": "s"}]}},
		{"Name": "env", "Config": {"CreateCommand": ["podman", "run", "--secret", "s,type=env"]}},
		{"Name": "other", "Config": {"CreateCommand": ["podman", "run", "--secret=s2"]}}]`)
	if result := p.Check("{name: s, data: hunter2}"); !strings.HasSuffix(result.Get("warnings.0").Str, "replaced: env, file.") {
		t.Error(result.Raw)
	}
	if result := p.Check("{name: s, data: hunter1, labels: {a: b}}"); result.Get("warnings").Exists() {
		t.Error(result.Raw)
	}
}
