package image

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// fakePodman answers every name with one image. A pull or a build makes it a copy of next.
type fakePodman struct {
	*moduletest.Task
	image *podman.Image
	next  podman.Image
	// login is the auth file that the latest pull or build inherited.
	login string
}

func newPodman(t *testing.T, version string) *fakePodman {
	h := hosttest.New(t)
	p := &fakePodman{Task: moduletest.New(h, Module), next: podman.Image{ID: "abcdef01", Os: "linux", Architecture: "amd64"}}
	h.Answer("podman --version", "podman version "+version)
	h.Answer("podman info", `{"registries": {"search": ["search.test"]}}`)
	h.Answer("podman push", "pushed\n")
	h.Script("podman pull", p.fetch)
	h.Script("podman build", p.fetch)
	h.Script("podman rmi", func(host.Command) host.Output { p.image = nil; return host.Output{} })
	h.Script("podman image inspect", func(host.Command) host.Output {
		if p.image == nil {
			return host.Output{Status: 125, Stderr: "image not known"}
		}
		encoded, _ := json.Marshal(p.image)
		return host.Output{Stdout: string(encoded)}
	})
	return p
}

func (p *fakePodman) fetch(c host.Command) host.Output {
	p.image = new(p.next)
	if i := slices.Index(c.Argv, "--label"); i > 0 {
		key, hash, _ := strings.Cut(c.Argv[i+1], "=")
		p.image.ID, p.image.Labels = hash, map[string]string{key: hash}
	}
	for _, file := range c.Files {
		content, _ := io.ReadAll(file)
		p.login = string(content)
	}
	return host.Output{Stdout: "fetched\n"}
}

func (p *fakePodman) does(arguments string, actions ...string) moduletest.Result {
	p.Host.T.Helper()
	result := p.Run(arguments)
	if result.Failed() || !result.Changed() || !slices.Equal(result.Strings("actions"), actions) {
		p.Host.T.Errorf("%s: %s", arguments, result.Raw)
	}
	return result
}

func TestAPullIsAChangeOnlyIfItBringsAnotherImage(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.Fails("{name: web, pull: false}", "`pull` is false")
	if result := p.does("{name: web, tag: '1'}", "Pulled image web:1"); result.Get("image.0.ID").Str != "abcdef01" {
		t.Error(result.Raw)
	}
	p.Unchanged("{name: 'web:1'}")
	const forced = "{name: 'web:1', force: true}"
	if check, result := p.Check(forced), p.Unchanged(forced); !check.Changed() || result.Get("diff").Exists() {
		t.Error(check.Raw, result.Raw)
	}
	p.next.ID = "abcdef02"
	if diff := p.does(forced, "Pulled image web:1").Get("diff"); diff.Get("before.id").Str != "abcdef01" || diff.Get("after.id").Str != "abcdef02" {
		t.Error(diff.Raw)
	}
	if result := p.Changes("{name: 'web:1', state: absent, force: true}"); result.Get("image.state").Str != "Deleted" ||
		result.Get("podman_actions.0").Str != "podman rmi web:1 --force" {
		t.Error(result.Raw)
	}
}

func TestOnlyALongPrefixOfAnIDRemovesAnImage(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.image = &p.next
	p.Host.Fail("podman image inspect -- abcd:latest", 125, "image not known")
	p.Host.Fail("podman image inspect -- abcdef:latest", 125, "image not known")
	p.Unchanged("{name: abcd, state: absent}")
	p.does("{name: abcdef, state: absent}", "Removed image with ID abcdef")
}

func TestABuildFollowsItsContainerfile(t *testing.T) {
	p := newPodman(t, "5.8.2")
	const task = "{name: web, path: $ROOT/src, build: {target: last, cache: false, annotation: {a: b}}}"
	built := "Built image web:latest from " + p.Host.Path("/src")
	p.Fails("{name: web, state: build}", "a build needs")
	p.Host.Write("/src/Dockerfile", "FROM scratch\n")
	if got := p.does(task, built).Get("podman_actions.0").Str; !strings.HasPrefix(got, "podman build -t web:latest --format oci --target last --rm=true --annotation a=b --no-cache --label") {
		t.Error(got)
	}
	p.Host.Write("/src/Dockerfile", "FROM scratch\r\n")
	p.Unchanged(task)
	p.Unchanged(`{name: web, build: {container_file: "FROM scratch\n"}}`)
	p.Host.Write("/src/Containerfile", "FROM other\n")
	p.does(task, built)
}

func TestAnImageForAnotherPlatform(t *testing.T) {
	p := newPodman(t, "4.3.1")
	p.image = &p.next
	p.Unchanged("{name: web, arch: x86_64}")
	if result := p.Unchanged("{name: web, platform: linux/arm64/v8}"); !strings.Contains(result.Get("warnings.0").Str, "is for linux/amd64") {
		t.Error(result.Raw)
	}
	result := p.Run("{name: web, arch: arm64, build: {container_file: FROM scratch}}")
	if !strings.HasPrefix(result.Get("podman_actions.1").Str, "podman build --no-cache") {
		t.Error(result.Raw)
	}
}

func TestPush(t *testing.T) {
	p := newPodman(t, "5.8.2")
	const task = "{name: a.test/web, push: true, push_args: {compress: true}}"
	if result := p.does(task, "Pulled image a.test/web:latest", "Pushed image a.test/web:latest"); result.Get("stdout").Str != "fetched\npushed\n" {
		t.Error(result.Raw)
	}
	p.image = nil
	p.Host.Fail("podman push", 125, "denied")
	if result := p.Fails(task, "cannot push", "denied"); !result.Changed() || len(result.Strings("actions")) != 1 {
		t.Error(result.Raw)
	}
}

func TestThePasswordGoesInAFile(t *testing.T) {
	p := newPodman(t, "5.8.2")
	p.does("{name: web, username: u, password: hunter2}", "Pulled image web:latest")
	if want := podman.AuthFileContent("u", "hunter2", "search.test", "docker.io"); p.login != string(want) ||
		!slices.Equal(p.Host.Changes(), []string{"podman pull web:latest --authfile /proc/self/fd/3"}) {
		t.Error(p.login, p.Host.Changes())
	}
}

func TestAFlagNamesTheVersionThatItNeeds(t *testing.T) {
	const task = "{name: web, pull_extra_args: --policy=newer}"
	newPodman(t, "5.5.2").Fails(task, "`--policy` needs Podman 5.6 or later, but this host has 5.5.2")
	newPodman(t, "5.6.0").does(task, "Pulled image web:latest")
}

func TestPushDestination(t *testing.T) {
	for _, row := range []struct{ dest, transport, want string }{
		{"", "", "web:1"},
		{"example.test/team", "", "example.test/team/web:1"},
		{"example.test/team/other", "", "example.test/team/other"},
		{"example.test/web:2", "docker", "docker://example.test/web:2"},
		{"/srv/web.tar", "oci-archive", "oci-archive:/srv/web.tar"},
		{"web", "docker-daemon", "docker-daemon:web:latest"},
		{"/repo", "ostree", "ostree:web@/repo"},
		{"core@host", "scp", "core@host::"},
	} {
		got, err := pushDestination("web:1", row.dest, row.transport)
		// A short name alone says no registry.
		if refused := row.dest == ""; (err != nil) != refused || (!refused && got != row.want) {
			t.Errorf("%+v: got %q, %v", row, got, err)
		}
	}
}

func TestRegistriesOfAContainerfile(t *testing.T) {
	var hosts []string
	for _, image := range baseImages("\ufeffARG BASE=\"a.test\"\r\nfrom --platform=x b.test:5000/i AS one\r\nCOPY --from=c.test/i /a /b\nRUN wget d.test/i") {
		if host := podman.RegistryOf(image); host != "" {
			hosts = append(hosts, host)
		}
	}
	if want := []string{"a.test", "b.test:5000", "c.test"}; !slices.Equal(hosts, want) {
		t.Errorf("got %v, want %v", hosts, want)
	}
}

func TestALoginAmongFurtherArgumentsGoesInAFileToo(t *testing.T) {
	for _, words := range []string{"--creds u:hunter2", "--creds=u:hunter2"} {
		p := newPodman(t, "5.8.2")
		result := p.Run("{name: web, pull_extra_args: '" + words + " -q'}")
		if want := podman.AuthFileContent("u", "hunter2", "search.test", "docker.io"); p.login != string(want) || strings.Contains(result.Raw, "hunter2") ||
			!slices.Equal(p.Host.Changes(), []string{"podman pull web:latest --authfile /proc/self/fd/3 -q"}) {
			t.Error(p.login, p.Host.Changes(), result.Raw)
		}
	}
}
