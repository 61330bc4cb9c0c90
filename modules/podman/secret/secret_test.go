package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const dataPath = "/store/secrets/filedriver/secretsdata.json"

// fakePodman has at most one secret, s. It refuses the driver `nonesuch`.
type fakePodman struct {
	*moduletest.Task
	secret     *podman.Secret
	SecretData string
	serial     int
}

func newPodman(t *testing.T, version string) *fakePodman {
	h := hosttest.New(t)
	p := &fakePodman{Task: moduletest.New(h, Module)}
	h.Answer("podman --version", "podman version "+version)
	h.Answer("podman info", h.Path("/store\n"))
	h.Answer("podman ps", "")
	h.Write("/store/secrets/secrets.lock", "")
	h.Script("podman secret create", p.create)
	h.Script("podman secret rm", func(host.Command) host.Output { p.secret = nil; return host.Output{} })
	h.Script("podman secret inspect", func(host.Command) host.Output {
		if p.secret == nil {
			return host.Output{Status: 125, Stderr: "no such secret"}
		}
		encoded, _ := json.Marshal(p.secret)
		return host.Output{Stdout: string(encoded)}
	})
	h.Script("podman secret inspect --showsecret", func(host.Command) host.Output {
		if version < "4.7" {
			return host.Output{Status: 125, Stderr: "unknown flag"}
		}
		return host.Output{Stdout: fmt.Sprintf(`[{"SecretData": %q}]`, p.SecretData)}
	})
	return p
}

func (p *fakePodman) create(c host.Command) host.Output {
	p.serial++
	secret := &podman.Secret{ID: fmt.Sprint(p.serial), Spec: podman.SecretSpec{Name: "s", Labels: map[string]string{}}}
	secret.Spec.Driver.Name, secret.Spec.Driver.Options = "file", map[string]string{"path": p.Host.Path("/store/secrets/filedriver")}
	for pair := range slices.Chunk(c.Argv[3:], 2) {
		if key, text, _ := strings.Cut(pair[1], "="); pair[0] == "--label" {
			secret.Spec.Labels[key] = text
		} else if pair[0] == "--driver" {
			secret.Spec.Driver.Name = pair[1]
		}
	}
	if secret.Spec.Driver.Name == "nonesuch" {
		return host.Output{Status: 125, Stderr: "invalid driver"}
	}
	data, _ := io.ReadAll(c.Stdin)
	p.secret, p.SecretData = secret, string(data)
	if secret.Spec.Driver.Name == "file" {
		store, _ := json.Marshal(map[string][]byte{secret.ID: data})
		p.Host.Write(dataPath, string(store))
	}
	return host.Output{}
}

// killInCreate runs a task that is killed before or after Podman stores the new secret.
func (p *fakePodman) killInCreate(arguments string, stored bool) {
	p.Host.Script("podman secret create", func(c host.Command) host.Output {
		if stored {
			p.create(c)
		}
		hosttest.Kill()
		return host.Output{}
	})
	p.Run(arguments)
	p.Host.Script("podman secret create", p.create)
}

func TestASecretChangesOnlyWithItsBytesAndSettings(t *testing.T) {
	p := newPodman(t, "4.3.1")
	p.Changes("{name: s, data: hunter1}")
	p.Unchanged("{name: s, data: hunter2, skip_existing: true}")
	p.Host.Env = append(p.Host.Env, "WORD=hunter1")
	p.Unchanged("{name: s, env: WORD}")
	p.Host.Write("/bytes", "\xff\x00hunter\r\n")
	if result := p.Changes("{name: s, path: $ROOT/bytes}"); strings.Contains(result.Raw, "hunter") || p.SecretData != "\xff\x00hunter\r\n" {
		t.Error(result.Raw)
	}
	p.Changes("{name: s, data: hunter1, labels: {a: b}}")
	p.Name = Module.Peers[0]
	p.Unchanged("{name: s, data: hunter1}")
	p.Name = Module.Name
	p.Changes("{name: s, data: hunter1}")
	p.Changes("{name: s, state: absent}")
}

func TestBadInput(t *testing.T) {
	p := newPodman(t, "4.2.0")
	p.Fails("{name: s}", "path, env, data")
	p.Fails("{name: s, data: ''}", "must not be empty")
	p.Fails("{name: s, env: UNSET}", "UNSET")
	p.Fails("{name: s, path: $ROOT/none}", "cannot read")
	const labelled = "{name: s, data: hunter2, labels: {a: b}}"
	p.Fails(labelled, "`labels` needs Podman 4.3 or later, but this host has 4.2.0")
	newPodman(t, "4.3.0").Changes(labelled)
}

func TestAFailedReplacementIsUndone(t *testing.T) {
	for _, driver := range []string{"file", "pass"} {
		p, task := newPodman(t, "5.8.2"), "{name: s, data: hunter1, labels: {a: b}, driver: "+driver+"}"
		p.Changes(task)
		if result := p.Fails("{name: s, data: hunter2, driver: nonesuch}", "invalid driver", "old data"); result.Changed() {
			t.Error(result.Raw)
		}
		p.Unchanged(task)
	}
}

func TestAKilledReplacement(t *testing.T) {
	for stored, want := range map[bool]string{false: "hunter1", true: "hunter2"} {
		p := newPodman(t, "4.3.1")
		p.Changes("{name: s, data: hunter1}")
		p.killInCreate("{name: s, data: hunter2}", stored)
		if p.Changes("{name: s, data: hunter3, skip_existing: true}"); p.SecretData != want {
			t.Errorf("the secret holds %q, want %q", p.SecretData, want)
		}
	}
}

func TestTheDataOfAnotherDriverStayOffTheDisk(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Changes("{name: s, data: hunter1, driver: pass}")
	p.killInCreate("{name: s, data: hunter2, driver: pass}", false)
	if files := fmt.Sprint(p.Host.Files()); !strings.Contains(files, `"pass"`) || strings.Contains(files, base64.StdEncoding.EncodeToString([]byte("hunter1"))) {
		t.Error(files)
	}
	if result := p.Run("{name: s, data: hunter2, driver: pass}"); !strings.Contains(result.Get("warnings.0").Str, "could not be put back") || p.secret == nil {
		t.Error(result.Raw)
	}
}

func TestDataThatCannotBeRead(t *testing.T) {
	p := newPodman(t, "4.3.1")
	p.Run("{name: s, data: hunter1, driver: pass}")
	p.Fails("{name: s, data: hunter1}", "needs Podman 4.7", "`force: true`")
	if result := p.Fails("{name: s, data: hunter2, driver: nonesuch, force: true}", "could not be put back"); !result.Changed() {
		t.Error(result.Raw)
	}
}
