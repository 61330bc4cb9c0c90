package docker

import (
	"fmt"
	"log/syslog"
	"strings"

	"gopack/internal/rollout/container"
)

// attachedRun is a container that the task waits for.
type attachedRun struct {
	container  *container.Container
	readOutput func() (string, error)
	output     string
}

func (t *containerTask) startAttached(c *container.Container) error {
	readOutput, err := t.daemon.Attach(c.ID)
	if err != nil {
		return err
	}
	t.engine.waitForExit = t.daemon.WatchExit(c.ID, c.Ephemeral)
	if err := t.engine.Start(c); err != nil {
		return err
	}
	t.run = &attachedRun{container: c, readOutput: readOutput}
	return nil
}

func (t *containerTask) finishRun() (err error) {
	if t.run.output, err = t.run.readOutput(); err != nil {
		return fmt.Errorf("cannot read the output of %s: %w", t.Name, err)
	}
	status, err := t.engine.waitForExit(nil)
	if err != nil {
		return fmt.Errorf("cannot wait for %s to end: %w", t.Name, err)
	}
	t.call.Result["status"] = status
	if t.OutputLogs && !t.call.NoLog {
		t.logOutput(t.run.output)
	}
	if t.Cleanup {
		// The container has run, so keep_volumes now decides about its volumes.
		t.engine.createdID = ""
		if err := t.engine.Remove(t.run.container); err != nil {
			return fmt.Errorf("cannot remove %s after its run: %w", t.Name, err)
		}
	}
	if status != 0 {
		return fmt.Errorf("the container %s exited with status %d. Its output:\n%s", t.Name, status, t.run.output)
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
