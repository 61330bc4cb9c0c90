package login

import (
	"io"
	"slices"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// newPodman scripts a Podman whose registry, a.test, takes any user with the password hunter2.
func newPodman(t *testing.T) (login, logout *moduletest.Task) {
	const authFile = "/run/containers/0/auth.json"
	h := hosttest.New(t)
	isStored := func() bool { return len(podman.StoredLogins([]string{h.Path(authFile)})) > 0 }
	h.Answer("podman info", `{"registries": {"search": ["a.test"]}}`)
	h.Script("podman login", func(host.Command) host.Output {
		if isStored() {
			return host.Output{}
		}
		return host.Output{Status: 125, Stderr: "reading username: EOF"}
	})
	h.Script("podman login --username", func(c host.Command) host.Output {
		if password, _ := io.ReadAll(c.Stdin); string(password) != "hunter2" {
			return host.Output{Status: 125, Stderr: "invalid username/password"}
		}
		h.Write(authFile, string(podman.AuthFileContent(c.Argv[3], "hunter2", "a.test")))
		return host.Output{Stdout: "Login Succeeded!"}
	})
	h.Script("podman logout", func(host.Command) host.Output {
		if !isStored() {
			return host.Output{Status: 125, Stderr: "Error: not logged into a.test"}
		}
		h.Write(authFile, "{}")
		return host.Output{}
	})
	return moduletest.New(h, Login), moduletest.New(h, Logout)
}

func TestLoginAndLogout(t *testing.T) {
	login, logout := newPodman(t)
	login.Fails("{registry: a.test}", "no stored login works")
	login.Fails("{username: u, password: wrong}", "cannot log in to a.test as u")
	const task = "{registry: 'https://a.test/v2', username: u, password: hunter2, tlsverify: false}"
	if result := login.Changes(task); result.Get("stdout").Str != "Login Succeeded!" || login.Check(task).Changed() {
		t.Error(result.Raw)
	}
	if !slices.Contains(login.Host.Changes(), "podman login --username u --password-stdin --tls-verify=false -- https://a.test/v2") {
		t.Error(login.Host.Changes())
	}
	login.Unchanged("{registry: a.test}")
	logout.Changes("{registry: a.test}")
	login.Changes(task)
	logout.Changes("{all: true}")
}

func TestAPasswordFromASecret(t *testing.T) {
	login, _ := newPodman(t)
	login.Host.Answer("podman secret inspect", `[{"ID": "db12", "Spec": {"Name": "deploy"}, "SecretData": "hunter2\n"}]`)
	login.Changes("{secret: deploy}")
	// Podman takes `db` for the start of the other secret's ID.
	login.Fails("{secret: db}", "no secret named db")
}

func TestBadInput(t *testing.T) {
	login, _ := newPodman(t)
	login.Fails("{username: u}", "needs a password")
	login.Fails(`{username: u, password: "first\nsecond"}`, "several lines")
	login.Host.Answer("podman info", `{"registries": {}}`)
	login.Fails("{username: u, password: hunter2}", "needs `registry`")
}

func TestALogoutThatPodmanRefuses(t *testing.T) {
	_, logout := newPodman(t)
	logout.Host.Fail("podman logout", 125, "Existing credentials were established via docker login.")
	logout.Fails("{registry: a.test}", "docker logout")
	logout.Unchanged("{registry: a.test, ignore_docker_credentials: true}")
	logout.Host.Fail("podman logout", 125, "permission denied")
	logout.Fails("{registry: a.test}", "cannot log out")
}
