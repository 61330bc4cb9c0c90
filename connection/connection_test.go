package connection

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"gopack/internal/engine/lxd/lxdtest"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
)

type engineFunc func(process) error

func (f engineFunc) run(p process) error { return f(p) }

// here runs the process on this machine.
func here(p process) error {
	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdin, p.stdout, p.stderr
	return cmd.Run()
}

func try(h *hosttest.Host, e engine, command, input string) (outcome Outcome, stdout string) {
	var out strings.Builder
	request := &Request{Marker: "MARK", Container: "c", Shell: "/bin/sh", Command: command, StartTimeout: 30}
	if command == "hang" {
		request.StartTimeout = 1
	}
	outcome = execute(e, process{Request: request, host: h.Host, stdin: strings.NewReader(input), stdout: &out, stderr: io.Discard})
	return outcome, out.String()
}

func TestStatusIsTheCommands(t *testing.T) {
	for command, status := range map[string]int{
		"cat": 0, "cat; exit 125": 125, "cat; exit 255": 255, "cat; exec /nowhere": 127, "cat; kill -9 $$": 137,
	} {
		if outcome, stdout := try(hosttest.New(t), engineFunc(here), command, "a\x00b"); outcome != (Outcome{Status: status}) || stdout != "a\x00b" {
			t.Errorf("%s: got %+v and %q", command, outcome, stdout)
		}
	}
}

func TestAnEnginesFailureIsUnreachable(t *testing.T) {
	for reason, e := range map[string]engineFunc{
		"no such container": func(p process) error {
			_, _ = io.WriteString(p.stderr, "no such container")
			return errors.New("exit status 125")
		},
		"ended before its command did": func(p process) error {
			_, err := io.WriteString(p.stdout, "MARK\nhalf of it")
			return err
		},
		"did not start the command in 1s": func(p process) error {
			<-p.host.Context.Done()
			return p.host.Context.Err()
		},
	} {
		if outcome, _ := try(hosttest.New(t), e, "hang", ""); !strings.Contains(outcome.Unreachable, reason) {
			t.Errorf("got %+v, want %q", outcome, reason)
		}
	}
}

func TestAStreamThatLXDDropsIsUnreachable(t *testing.T) {
	h := hosttest.New(t)
	server := lxdtest.New(h)
	server.Routes["POST instances/c/exec"] = lxdtest.Answer("async", `{"id": "x", "metadata": {"fds": {"0": "0", "1": "1", "2": "2", "control": "c"}}}`)
	server.Routes["GET operations/x/websocket"] = func(w http.ResponseWriter, r *http.Request) {
		stream, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		if r.FormValue("secret") == "1" {
			_ = stream.WriteMessage(websocket.BinaryMessage, []byte("MARK\nhalf of it"))
		} else {
			_, _, _ = stream.ReadMessage()
		}
		_ = stream.Close()
	}
	if outcome, stdout := try(h, &lxdEngine{}, "true", ""); !strings.Contains(outcome.Unreachable, "stream from LXD broke") || stdout != "half of it" {
		t.Errorf("got %+v and %q", outcome, stdout)
	}
}

func TestLXDsReasonForRunningNothingIsReported(t *testing.T) {
	h := hosttest.New(t)
	lxdtest.New(h).Routes["POST instances/c/exec"] = lxdtest.Refuse(http.StatusBadRequest, "Instance is not running")
	if outcome, _ := try(h, &lxdEngine{}, "true", ""); !strings.HasSuffix(outcome.Unreachable, "of c in the project default: Instance is not running") {
		t.Errorf("got %+v", outcome)
	}
}

func TestPodmanRunsThroughTheHost(t *testing.T) {
	h := hosttest.New(t)
	var ran host.Command
	h.Script("podman", func(command host.Command) host.Output {
		ran = command
		input, _ := io.ReadAll(command.Stdin)
		return host.Output{Stdout: "MARK\n" + string(input) + "MARK 3\n"}
	})
	request := `{"marker": "MARK", "container": "c", "shell": "sh", "command": "cat", "user": "app", "dir": "/a b", "env": {"A": "1"},
		"start_timeout": 30, "podman": {"executable": "podman", "extra_args": "--root '/x y'"}}`
	var stdout, stderr strings.Builder
	status := Serve(h.Host, strings.NewReader(fmt.Sprintf("%08d%sinput", len(request), request)), &stdout, &stderr)
	if status != 0 || stdout.String() != "MARKinput" || stderr.String() != "MARKMARK{\"status\":3}\n" {
		t.Errorf("got %d, %q and %q", status, stdout.String(), stderr.String())
	}
	want := []string{"podman", "--root", "/x y", "exec", "--interactive", "--user=app", "--workdir=/a b", "--env=A=1", "--detach-keys=", "c"}
	if !slices.Equal(ran.Argv, append(want, draining(framed("MARK", "sh", "cat"))...)) {
		t.Errorf("ran %q", ran.Argv)
	}
	if ran.Timeout != host.NoTimeout || ran.WaitDelay < 30*time.Second {
		t.Errorf("a long command or a slow link would be cut off: %+v", ran)
	}
}

func TestPodmanIsLeftNoUnreadInput(t *testing.T) {
	h := hosttest.New(t)
	var unread []byte
	h.Script("podman", func(command host.Command) host.Output {
		argv := command.Argv[slices.Index(command.Argv, "c")+1:]
		if err := here(process{argv: argv, stdin: command.Stdin, stdout: command.Stdout}); err != nil {
			t.Error(err)
		}
		unread, _ = io.ReadAll(command.Stdin)
		return host.Output{}
	})
	// The input never ends, as that of a resident process does not.
	open, closer := io.Pipe()
	defer func() { _ = closer.Close() }()
	request := &Request{Marker: "MARK", Container: "c", Shell: "/bin/sh", Command: "read -r line; exit 3", StartTimeout: 30}
	stdin := io.MultiReader(strings.NewReader("one\ntwo\n"), open)
	outcome := execute(&podmanEngine{Executable: "podman"}, process{Request: request, host: h.Host, stdin: stdin, stdout: io.Discard, stderr: io.Discard})
	if outcome != (Outcome{Status: 3}) || len(unread) > 0 {
		t.Errorf("got %+v, with %q unread", outcome, unread)
	}
}
