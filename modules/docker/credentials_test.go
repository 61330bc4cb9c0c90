package docker

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/api/pkg/authconfig"

	"gopack/internal/module"
)

func TestRegistryCredentials(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write("docker-credential-test", "#!/bin/sh\nprintf '{\"Username\": \"helper\", \"Secret\": \"%s\"}' \"$(cat)\"\n")
	const login = `{"auth": "bWU6YTpi"}` // me:a:b
	for _, row := range []struct{ config, domain, want string }{
		{``, "r.test", ":"},
		{`{"auths": {"other.test": ` + login + `}}`, "r.test", ":"},
		{`{"auths": {"r.test:5000": ` + login + `}}`, "r.test", ":"},
		{byteOrderMark + `{"auths": {"https://r.test/v2/": ` + login + "}}\r\n", "r.test", "me:a:b"},
		{`{"auths": {"` + hubKey + `": ` + login + `}}`, hubDomain, "me:a:b"},
		{`{"credsStore": "test"}`, hubDomain, "helper:" + hubKey},
		{`{"credsStore": "absent", "credHelpers": {"r.test": "test"}}`, "r.test", "helper:r.test"},
		{`{"credsStore": "absent", "auths": {"r.test": ` + login + `}}`, "r.test", "me:a:b"},
	} {
		write("config.json", row.config)
		header, err := registryAuth(&module.Call{Context: t.Context()}, row.domain)
		if err != nil {
			t.Fatalf("%s: %v", row.config, err)
		}
		if got, err := authconfig.Decode(header); err != nil || got.Username+":"+got.Password != row.want {
			t.Errorf("%s: got %+v, %v, want %s", row.config, got, err, row.want)
		}
	}
	write("config.json", `{"auths": hunter2`)
	if _, err := registryAuth(&module.Call{}, "r.test"); err == nil || !strings.Contains(err.Error(), "config.json: it is not valid JSON") {
		t.Errorf("got %v for a broken file", err)
	}
}
