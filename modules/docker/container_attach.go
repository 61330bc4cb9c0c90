package docker

import (
	"fmt"
	"io"
	"log/syslog"
	"strings"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"gopack/internal/replace"
)

// attachedRun is a container that the task waits for.
type attachedRun struct {
	container *replace.Container
	stream    client.ContainerAttachResult
	terminal  bool
	output    strings.Builder
}

// attach comes before the start, so that no output is missed, whatever the log driver and even with auto_remove.
func (t *containerTask) attach(c *replace.Container) (*attachedRun, error) {
	found, err := t.inspectContainer(c.ID)
	if err != nil {
		return nil, err
	}
	stream, err := t.api.ContainerAttach(t.call.Context, c.ID, client.ContainerAttachOptions{Stream: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, err
	}
	t.engine.listenForExit(c)
	return &attachedRun{container: c, stream: stream, terminal: found.Get("Config.Tty").Bool()}, nil
}

// copyOutput reads a container's output, which comes in frames unless it has a terminal.
func copyOutput(to io.Writer, from io.Reader, terminal bool) (err error) {
	if terminal {
		_, err = io.Copy(to, from)
	} else {
		_, err = stdcopy.StdCopy(to, to, from)
	}
	return err
}

func (t *containerTask) finishRun() error {
	run := t.run
	defer run.stream.Close()
	if err := copyOutput(&run.output, run.stream.Reader, run.terminal); err != nil {
		return fmt.Errorf("cannot read the output of %s: %w", t.name, err)
	}
	status, err := t.engine.awaitExit(nil)
	if err != nil {
		return fmt.Errorf("cannot wait for %s to end: %w", t.name, err)
	}
	t.call.Result["status"] = status
	if t.args.Bool("output_logs") && !t.call.NoLog {
		t.logOutput(run.output.String())
	}
	if t.args.Bool("cleanup") {
		// Its volumes are the user's now, and keep_volumes decides.
		t.engine.created = ""
		if err := t.engine.Remove(run.container); err != nil {
			return fmt.Errorf("cannot remove %s after its run: %w", t.name, err)
		}
	}
	if status != 0 {
		return fmt.Errorf("the container %s exited with status %d. Its output:\n%s", t.name, status, run.output.String())
	}
	return nil
}

func (t *containerTask) logOutput(output string) {
	log, err := syslog.New(syslog.LOG_INFO|syslog.LOG_USER, "ansible-docker_container")
	if err == nil {
		for line := range strings.Lines(output) {
			if err == nil {
				err = log.Info(line)
			}
		}
		_ = log.Close()
	}
	if err != nil {
		t.call.Warn("output_logs: cannot write to the system log: %v", err)
	}
}
