// Package connection runs one command in a container for the connection plugins: `gopack --connection`.
//
// Standard input carries the length of a JSON Request in eight decimal digits, the Request, and then the
// command's own input. The command's output streams are ours, and each begins with the Request's marker,
// which separates it from what ssh or a login printed. Standard error ends with the marker and a JSON Outcome,
// so a plugin that does not find those knows that the connection was cut.
package connection

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"gopack/internal/host"
)

// Request is a command and where to run it. Exactly one engine is set.
type Request struct {
	// Marker is random text of letters and digits that no output holds.
	Marker    string            `json:"marker"`
	Container string            `json:"container"`
	Shell     string            `json:"shell"`
	Command   string            `json:"command"`
	User      string            `json:"user"`
	Dir       string            `json:"dir"`
	Env       map[string]string `json:"env"`
	// StartTimeout is the seconds that the engine has to start the command.
	StartTimeout int `json:"start_timeout"`

	LXD    *lxdEngine    `json:"lxd"`
	Podman *podmanEngine `json:"podman"`
	Docker *dockerEngine `json:"docker"`
}

// Outcome is the command's exit status, or why there is none.
type Outcome struct {
	Status      int    `json:"status"`
	Unreachable string `json:"unreachable,omitempty"`
}

// process is a program to run in a container, with its streams.
type process struct {
	*Request
	host           *host.Host
	argv           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	// running is cancelled when the command has reported its exit status.
	running context.Context
}

// engine runs a process until its output ends. It may also return an error if only the program failed.
type engine interface {
	run(process) error
}

// Serve answers one request, and returns the exit status for this program.
func Serve(h *host.Host, stdin io.Reader, stdout, stderr io.Writer) int {
	request, err := readRequest(stdin)
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "gopack --connection is for the connection plugins, and cannot read its request: %v\n", err)
		return 2
	}
	if _, err := io.WriteString(io.MultiWriter(stdout, stderr), request.Marker); err != nil {
		return 1
	}
	outcome, _ := json.Marshal(execute(request.engine(), process{Request: request, host: h, stdin: stdin, stdout: stdout, stderr: stderr}))
	if _, err := fmt.Fprintf(stderr, "%s%s\n", request.Marker, outcome); err != nil {
		return 1
	}
	return 0
}

// readRequest reads exactly the request's bytes, because the rest of the input belongs to the command.
func readRequest(stdin io.Reader) (*Request, error) {
	digits := make([]byte, 8)
	if _, err := io.ReadFull(stdin, digits); err != nil {
		return nil, err
	}
	size, err := strconv.ParseUint(string(digits), 10, 31)
	if err != nil {
		return nil, err
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(stdin, text); err != nil {
		return nil, err
	}
	request := &Request{}
	if err := json.Unmarshal(text, request); err != nil {
		return nil, err
	}
	if request.engine() == nil || request.Marker == "" {
		return nil, fmt.Errorf("it names no engine or no marker")
	}
	return request, nil
}

func (r *Request) engine() engine {
	switch {
	case r.LXD != nil:
		return r.LXD
	case r.Podman != nil:
		return r.Podman
	case r.Docker != nil:
		return r.Docker
	}
	return nil
}

func execute(e engine, p process) Outcome {
	unreachable := func(format string, args ...any) Outcome {
		return Outcome{Unreachable: fmt.Sprintf(format, args...)}
	}
	if p.Container == "" || strings.HasPrefix(p.Container, "-") || strings.HasPrefix(p.User, "-") {
		return unreachable("cannot use the container %q as the user %q: a name is empty or begins with a dash", p.Container, p.User)
	}
	ctx, cancel := context.WithCancelCause(p.host.Context)
	defer cancel(nil)
	p.host.Context = ctx
	timeout := time.Duration(max(p.StartTimeout, 1)) * time.Second
	timer := time.AfterFunc(timeout, func() {
		cancel(fmt.Errorf("the engine did not start the command in %s; check it, or raise gopack_connect_timeout", timeout))
	})
	running, end := context.WithCancel(ctx)
	defer end()
	p.running = running
	output := &frame{marker: p.Marker, out: p.stdout, onStart: func() { timer.Stop() }, onEnd: end}
	stderrHead := &head{}
	p.argv, p.stdout, p.stderr = framed(p.Marker, p.Shell, p.Command), output, io.MultiWriter(p.stderr, stderrHead)

	err := e.run(p)
	if output.ended {
		return Outcome{Status: output.status}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if output.started {
		return unreachable("the connection to %s ended before its command did: %s", p.Container,
			reason(err, "the container was stopped, or the command was killed"))
	}
	message := strings.TrimSpace(string(stderrHead.text) + string(output.held))
	if message != "" && ctx.Err() == nil {
		err = nil // The engine's own message says more than its exit status.
	} else if message == "" {
		message = p.Shell + " did not start"
	}
	return unreachable("cannot run a command in %s: %s", p.Container, reason(err, message))
}

func reason(err error, otherwise string) string {
	if err != nil {
		return err.Error()
	}
	return otherwise
}
