package podman

import (
	"slices"
	"testing"
)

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
		if host := registryOf(image); host != "" {
			hosts = append(hosts, host)
		}
	}
	if want := []string{"a.test", "b.test:5000", "c.test"}; !slices.Equal(hosts, want) {
		t.Errorf("got %v, want %v", hosts, want)
	}
}
