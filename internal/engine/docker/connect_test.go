package docker_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/module/dockeroption"
	"gopack/internal/value"
)

func ping(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Api-Version", "1.41") }

func TestTLSSettingsComeFromTheEnvironment(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(ping))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	trusted := t.TempDir()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(filepath.Join(trusted, "ca.pem"), authority, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ verify, certPath, hostname, failure string }{
		"trusted":           {verify: "1", certPath: trusted},
		"unchecked":         {verify: "0"},
		"unknown authority": {verify: "1", failure: "certificate"},
		"another name":      {verify: "1", certPath: trusted, hostname: "other.test", failure: "other.test"},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.New(t)
			h.Env = append(h.Env, "DOCKER_HOST=tcp://"+server.Listener.Addr().String(), "DOCKER_TLS=1",
				"DOCKER_TLS_VERIFY="+test.verify, "DOCKER_CERT_PATH="+test.certPath, "DOCKER_TLS_HOSTNAME="+test.hostname)
			settings, err := dockeroption.Parse(h.Host, value.NewDict())
			if err != nil {
				t.Fatal(err)
			}
			client, err := docker.Connect(h.Host, settings)
			if test.failure != "" {
				wantFailure(t, err, test.failure)
			} else if err != nil || client.API.ClientVersion() != "1.41" {
				t.Fatalf("did not settle on the daemon's version: %v", err)
			}
		})
	}
}

func TestAnAbsentOrHungDaemonIsNamed(t *testing.T) {
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer hung.Close()
	for address, failure := range map[string]string{
		"unix://" + t.TempDir() + "/none.sock": "none.sock",
		hung.URL:                               "no answer in 200ms",
		"nonsense":                             "must begin with",
		"ssh://":                               "ssh://[USER@]HOST",
	} {
		_, err := docker.Connect(hosttest.New(t).Host, docker.Settings{DockerHost: address, Timeout: 200 * time.Millisecond})
		wantFailure(t, err, failure)
	}
}

func TestAFailedSSHSaysWhy(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ssh"), []byte("#!/bin/sh\necho no way >&2\nexit 255\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	// It may end before or after the request is written.
	for range 30 {
		_, err := docker.Connect(host.Local(t.Context()), docker.Settings{DockerHost: "ssh://far"})
		wantFailure(t, err, "no way")
	}
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error holding %q", err, text)
	}
}
