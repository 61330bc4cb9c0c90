package docker

import (
	"io"
	"strings"
	"testing"

	"github.com/moby/moby/api/pkg/authconfig"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
)

func TestRegistryCredentials(t *testing.T) {
	h := hosttest.New(t)
	c := &Client{host: h.Host, Warn: t.Logf}
	write := func(name, content string) { h.Write("/root/.docker/"+name, content) }
	h.Script("docker-credential-test get", func(command host.Command) host.Output {
		server, _ := io.ReadAll(command.Stdin)
		return host.Output{Stdout: `{"Username": "helper", "Secret": "` + string(server) + `"}`}
	})
	const login = `{"auth": "bWU6YTpi"}` // me:a:b
	for _, row := range []struct{ config, domain, want string }{
		{``, "r.test", ":"},
		{`{"auths": {"other.test": ` + login + `}}`, "r.test", ":"},
		{`{"auths": {"r.test:5000": ` + login + `}}`, "r.test", ":"},
		{"\ufeff" + `{"auths": {"https://r.test/v2/": ` + login + "}}\r\n", "r.test", "me:a:b"},
		{`{"auths": {"` + hubKey + `": ` + login + `}}`, hubDomain, "me:a:b"},
		{`{"credsStore": "test"}`, hubDomain, "helper:" + hubKey},
		{`{"credsStore": "absent", "credHelpers": {"r.test": "test"}}`, "r.test", "helper:r.test"},
		{`{"credsStore": "absent", "auths": {"r.test": ` + login + `}}`, "r.test", "me:a:b"},
	} {
		write("config.json", row.config)
		header, err := c.registryAuth(row.domain)
		if err != nil {
			t.Fatalf("%s: %v", row.config, err)
		}
		if got, err := authconfig.Decode(header); err != nil || got.Username+":"+got.Password != row.want {
			t.Errorf("%s: got %+v, %v, want %s", row.config, got, err, row.want)
		}
	}
	write("config.json", `{"auths": hunter2`)
	if _, err := c.registryAuth("r.test"); err == nil || !strings.Contains(err.Error(), "config.json: it is not valid JSON") {
		t.Errorf("got %v for a broken file", err)
	}
}
