package connection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
)

type engineFunc func(context.Context, process) error

func (f engineFunc) run(ctx context.Context, p process) error { return f(ctx, p) }

// here runs the process on this machine.
func here(_ context.Context, p process) error {
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdin, p.stdout, p.stderr
	return cmd.Run()
}

func try(e engine, command, input string) (outcome Outcome, stdout string) {
	var out strings.Builder
	request := &Request{Marker: "MARK", Container: "c", Shell: "/bin/sh", Command: command, StartTimeout: 30}
	if command == "hang" {
		request.StartTimeout = 1
	}
	outcome = execute(e, process{Request: request, stdin: strings.NewReader(input), stdout: &out, stderr: io.Discard})
	return outcome, out.String()
}

func TestStatusIsTheCommands(t *testing.T) {
	for command, status := range map[string]int{
		"cat": 0, "cat; exit 125": 125, "cat; exit 255": 255, "cat; exec /nowhere": 127, "cat; kill -9 $$": 137,
	} {
		if outcome, stdout := try(engineFunc(here), command, "a\x00b"); outcome != (Outcome{Status: status}) || stdout != "a\x00b" {
			t.Errorf("%s: got %+v and %q", command, outcome, stdout)
		}
	}
}

func TestAnEnginesFailureIsUnreachable(t *testing.T) {
	for reason, e := range map[string]engineFunc{
		"no such container": func(_ context.Context, p process) error {
			_, _ = io.WriteString(p.stderr, "no such container")
			return errors.New("exit status 125")
		},
		"ended before its command did": func(_ context.Context, p process) error {
			_, err := io.WriteString(p.stdout, "MARK\nhalf of it")
			return err
		},
		"did not start the command in 1s": func(ctx context.Context, _ process) error {
			<-ctx.Done()
			return ctx.Err()
		},
	} {
		if outcome, _ := try(e, "hang", ""); !strings.Contains(outcome.Unreachable, reason) {
			t.Errorf("got %+v, want %q", outcome, reason)
		}
	}
}

func TestAStreamThatLXDDropsIsUnreachable(t *testing.T) {
	// A socket's path is limited in length, and that of t.TempDir holds the test's name.
	dir, err := os.MkdirTemp("", "lxd")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	routes := http.NewServeMux()
	answer := func(pattern, kind, metadata string) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]any{"type": kind, "metadata": json.RawMessage(metadata)})
		})
	}
	answer("/1.0", "sync", `{"auth": "trusted"}`)
	answer("/1.0/instances/c/exec", "async", `{"id": "x", "metadata": {"fds": {"0": "0", "1": "1", "2": "2", "control": "c"}}}`)
	routes.HandleFunc("/1.0/operations/x/websocket", func(w http.ResponseWriter, r *http.Request) {
		stream, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		if r.FormValue("secret") == "1" {
			_ = stream.WriteMessage(websocket.BinaryMessage, []byte("MARK\nhalf of it"))
		} else {
			_ = receive(stream, io.Discard)
		}
		_ = stream.Close()
	})
	server := &http.Server{Handler: routes}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	e := &lxdEngine{}
	e.URL = fmt.Sprint("unix:", listener.Addr())
	if outcome, stdout := try(e, "true", ""); !strings.Contains(outcome.Unreachable, "stream from LXD broke") || stdout != "half of it" {
		t.Errorf("got %+v and %q", outcome, stdout)
	}
}
