package moduletest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/module"
)

// OnDocker returns a task on a scripted host whose only daemon is this handler, which speaks one version of the API.
func OnDocker(t *testing.T, m *module.Module, version string, handler http.HandlerFunc) *Task {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", version)
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path = strings.TrimPrefix(r.URL.Path, "/v"+version); r.URL.Path != "/_ping" {
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	h := hosttest.New(t)
	h.Env = append(h.Env, "DOCKER_HOST="+server.URL)
	return New(h, m)
}
