package lxd

import (
	"net/http"
	"testing"

	"gopack/internal/engine/lxd/lxdtest"
	"gopack/internal/host/hosttest"
)

func TestNoConnectionToTheSocketIsKept(t *testing.T) {
	h := hosttest.New(t)
	server := lxdtest.New(h)
	closes := false
	server.Routes["GET "] = func(w http.ResponseWriter, r *http.Request) {
		closes = r.Close
		server.Serve(w, r)
	}
	if _, err := (Endpoint{Address: "unix://" + h.Getenv("LXD_SOCKET")}).Connect(h.Host); err != nil {
		t.Fatal(err)
	}
	if !closes {
		t.Error("the client asked to keep the connection, so it has a pool that may open a silent one")
	}
}
